(* Copies and fills. Every range is checked in elements, so that its count of bytes cannot wrap. *)

open Bigarray

let format_name : Memory.format -> string = function
  | `Uint8 -> "uint8"
  | `Uint16 -> "uint16"
  | `Uint32 -> "uint32"
  | `Float32 -> "float32"
  | `Int16 -> "int16"
  | `Int32 -> "int32"
  | `Float64 -> "float64"
  | `Float16 -> "float16"

let holds : type a b. (a, b) kind -> Memory.format -> bool =
  fun kind format ->
  match (kind, format) with
  | Char, _
  | Int8_unsigned, `Uint8
  | Int16_unsigned, (`Uint16 | `Float16)
  | Int16_signed, `Int16
  | Int32, (`Int32 | `Uint32)
  | Float32, `Float32
  | Float64, `Float64 -> true
  | _ -> false

(* How many elements of a kind the memory has. *)
let elements name kind (memory : Memory.t) =
  match memory.format with
  | Some format when not (holds kind format) ->
    Error.fail `Argument
      "%s: the image holds %s; use an array of that kind, or of char for its bytes" name
      (format_name format)
  | _ -> memory.size / kind_size_in_bytes kind

let check_range name side ~total ~offset ~length =
  if offset < 0 || offset > total then
    Error.fail `Argument "%s: offset %d is outside the %s, whose length is %d" name offset
      side total;
  if length < 0 || length > total - offset then
    Error.fail `Argument "%s: length %d at offset %d does not fit the %s, whose length is %d" name
      length offset side total

(* The length of a copy between two sides of these lengths; by default the rest of the source. *)
let checked_length name ~src ~src_offset ~dst ~dst_offset length =
  let length = Option.value length ~default:(src - src_offset) in
  check_range name "source" ~total:src ~offset:src_offset ~length;
  check_range name "target" ~total:dst ~offset:dst_offset ~length;
  length

let raw name side call ~offset ~length pointer (memory : Memory.t) =
  check_range name side ~total:memory.size ~offset ~length;
  Handle.call memory.handle (fun number ->
      call number (Int64.of_int offset) (Ctypes.to_voidp pointer) (Int64.of_int length))

let upload_raw ?(dst_offset = 0) ~length ~src dst =
  raw "upload_raw" "target" C.mem_upload ~offset:dst_offset ~length src dst

let download_raw ?(src_offset = 0) ~length ~dst src =
  raw "download_raw" "source" C.mem_download ~offset:src_offset ~length dst src

let count array = Array.fold_left ( * ) 1 (Genarray.dims array)
let element_size array = kind_size_in_bytes (Genarray.kind array)

(* The pointer keeps the array alive. *)
let start ?offset:(skip = 0) values = Ctypes.(bigarray_start genarray values +@ skip)

let upload ?(src_offset = 0) ?(dst_offset = 0) ?length ~src dst =
  let room = elements "upload" (Genarray.kind src) dst and size = element_size src in
  let length = checked_length "upload" ~src:(count src) ~src_offset ~dst:room ~dst_offset length in
  upload_raw ~dst_offset:(dst_offset * size) ~length:(length * size)
    ~src:(start ~offset:src_offset src) dst

let download ?(src_offset = 0) ?(dst_offset = 0) ?length ~dst src =
  let held = elements "download" (Genarray.kind dst) src and size = element_size dst in
  let room = count dst in
  let length = checked_length "download" ~src:held ~src_offset ~dst:room ~dst_offset length in
  download_raw ~src_offset:(src_offset * size) ~length:(length * size)
    ~dst:(start ~offset:dst_offset dst) src

let of_bigarray ?device array =
  let bytes = Convert.within "the size" ~min:1 ~max:max_int (Genarray.size_in_bytes array) in
  Memory.acquire
    (C.mem_alloc_from (Device.code_or_default device) (Ctypes.to_voidp (start array))
       (Int64.of_int bytes) C.ipc_backend_auto)

let to_bigarray kind (memory : Memory.t) =
  let length = elements "to_bigarray" kind memory in
  if length * kind_size_in_bytes kind <> memory.size then
    Error.fail `Argument "to_bigarray: %d bytes are no whole number of elements of %d bytes"
      memory.size (kind_size_in_bytes kind);
  let array = Array1.create kind c_layout length in
  download ~dst:(genarray_of_array1 array) memory;
  array

let copy_after prepare name ?(src_offset = 0) ?(dst_offset = 0) ?length ~(src : Memory.t)
    (dst : Memory.t) =
  let length = checked_length name ~src:src.size ~src_offset ~dst:dst.size ~dst_offset length in
  prepare dst.device ~peer:src.device;
  Handle.use src.handle @@ fun source ->
  Handle.call dst.handle @@ fun target ->
  Int64.(C.mem_copy target (of_int dst_offset) source (of_int src_offset) (of_int length))

let copy = copy_after (fun _ ~peer:_ -> ()) "copy"
let copy_peer = copy_after Device.enable_peer "copy_peer"

let fill name size ?(offset = 0) ?length (memory : Memory.t) value =
  let total = memory.size / size in
  let length = Option.value length ~default:(total - offset) in
  check_range name "target" ~total ~offset ~length;
  Handle.call memory.handle (fun number ->
      C.mem_fill number (Int64.of_int (offset * size)) value size (Int64.of_int length))

let fill_small name size ?offset ?length memory value =
  let value = Convert.within (name ^ ": the value") ~min:0 ~max:((1 lsl (8 * size)) - 1) value in
  fill name size ?offset ?length memory (Int32.of_int value)

let fill8 = fill_small "fill8" 1
let fill16 = fill_small "fill16" 2
let fill32 = fill "fill32" 4
