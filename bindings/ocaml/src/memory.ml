open Ctypes

type format = [ `Uint8 | `Uint16 | `Uint32 | `Float32 | `Int16 | `Int32 | `Float64 | `Float16 ]

type t = {
  handle : Handle.t;
  address : unit ptr;
  size : int;
  device : Device.t;
  format : format option;  (** Of an image. *)
}

let description number = Convert.(filled (sized C.Description.t)) (C.image_get_description number)

let format_in description =
  Convert.decode "format" C.formats (getf description C.Description.format)

let acquire create =
  let handle = Handle.acquire C.mem_free create in
  Handle.use handle @@ fun number ->
  let view = Convert.filled (make C.View.t) (C.mem_get_view number) in
  let info = Convert.(filled (sized C.Mem_info.t)) (C.mem_get_info number) in
  let is_image = getf info C.Mem_info.is_image <> 0 in
  { handle;
    address = getf view C.View.device_ptr;
    size = Convert.get_int view C.View.size;
    device = Device.of_code (getf view C.View.device_ordinal);
    format = (if is_image then Some (format_in (description number)) else None) }

let size memory = memory.size
let device memory = memory.device
let free memory = Handle.free memory.handle
let use memory f = Handle.scoped memory.handle (fun () -> f memory)

(* Lends a second handle, so that pointers into the memory outlast even an explicit free. *)
let with_pinned memory f =
  let copy number = Handle.acquire C.mem_free (C.mem_copy_handle number) in
  let pin = Handle.use memory.handle copy in
  Handle.scoped pin (fun () -> Handle.use pin f)

let with_pointer memory f = with_pinned memory (fun _ -> f memory.address)

let allocate ?device bytes =
  let bytes = Convert.within "the size" ~min:1 ~max:max_int bytes in
  acquire (C.mem_alloc (Device.code_or_default device) (Int64.of_int bytes) C.ipc_backend_auto)

let to_hex memory =
  Handle.call memory.handle (fun number -> C.mem_get_view number (Convert.pointer (make C.View.t)));
  Printf.sprintf "0x%nx" (raw_address_of_ptr memory.address)

let sexp_of_t memory : Sexplib0.Sexp.t =
  match to_hex memory with
  | exception Error.Error (`Handle, _) -> Atom "Freed"
  | hex ->
    List
      [ List [ Atom "pointer"; Atom hex ];
        List [ Atom "size"; Atom (string_of_int memory.size) ];
        List [ Atom "device"; Device.sexp_of_t memory.device ] ]
