(** Hyperspectral cubes on the GPU, shared between processes without a copy.

    The first call opens [libcuvis_cuda.so.1]. Any function may be called from any thread, and lets
    the others run. Memory, exports and subscribers are held until their [free], or else until they
    are garbage collected. A second [free] does nothing; any other use then fails with [`Handle].
    [use x f] is [f x], after which it frees [x], also if [f] raises. Timeouts are in seconds. *)

(** The kinds of [cuvis_cuda_error_kind_t]. [`Other] is one that a later library added. *)
type error =
  [ `Argument | `Handle | `Not_found | `Not_available | `Out_of_memory | `Driver | `System
  | `File_not_found | `Damaged | `Unsupported | `Limit | `Cancelled | `Timeout | `Ended
  | `Unreachable | `Permission | `Compile | `Internal | `Closed | `In_use | `Other of int ]

(** What every function raises when it fails, with the library's message. *)
exception Error of error * string

module Device : sig
  (** [Host] is shareable main memory behind the same interface as a GPU's. *)
  type t = Host | Gpu of int

  (** 0 with no usable driver. *)
  val gpu_count : unit -> int

  (** The first GPU, or [Host] if there is none. *)
  val default : unit -> t

  (** Bytes allocated by this process on a device and still held, as rounded there. *)
  val live_bytes : t -> int

  val can_access_peer : t -> peer:t -> bool

  (** Lets a GPU reach the memory of [peer], present and future. Twice is the same as once. *)
  val enable_peer : t -> peer:t -> unit

  val disable_peer : t -> peer:t -> unit
  val sexp_of_t : t -> Sexplib0.Sexp.t
end

(** A copy or fill has ended when it returns. Offsets are 0 by default, and [length] is the rest of
    the source. *)
module Memory : sig
  open Bigarray

  (** A reference to memory on a device: a cube, an import, a frame or plain bytes. *)
  type t

  (** Allocates bytes, whose contents are undefined. [device] is {!Device.default} by default. *)
  val allocate : ?device:Device.t -> int -> t

  (** Allocates memory that holds a copy of the array. *)
  val of_bigarray : ?device:Device.t -> (_, _, _) Genarray.t -> t

  val free : t -> unit
  val use : t -> (t -> 'a) -> 'a

  (** In bytes. *)
  val size : t -> int

  val device : t -> Device.t

  (** {1 To and from arrays}

      These count in the array's elements, from 0 and in the order of its storage. For an image the
      kind must match its format ([int32] for [`Uint32], [int16_unsigned] for the bits of
      [`Float16]), or be [char], which reaches its bytes. *)

  val upload :
    ?src_offset:int -> ?dst_offset:int -> ?length:int -> src:(_, _, _) Genarray.t -> t -> unit

  val download :
    ?src_offset:int -> ?dst_offset:int -> ?length:int -> dst:(_, _, _) Genarray.t -> t -> unit

  (** A copy of all of the memory. *)
  val to_bigarray : ('a, 'b) kind -> t -> ('a, 'b, c_layout) Array1.t

  (** {1 To and from host pointers}

      These count in bytes. The caller answers for [length] bytes at the pointer. *)

  val upload_raw : ?dst_offset:int -> length:int -> src:_ Ctypes.ptr -> t -> unit
  val download_raw : ?src_offset:int -> length:int -> dst:_ Ctypes.ptr -> t -> unit

  (** {1 Between devices}

      These count in bytes. *)

  (** Copies within a device or between any two. Ranges that overlap are refused. *)
  val copy : ?src_offset:int -> ?dst_offset:int -> ?length:int -> src:t -> t -> unit

  (** Copies directly between two GPUs, and leaves the target's access to the source enabled. Where
      {!copy} would go through the host, it fails with [`Not_available]. *)
  val copy_peer : ?src_offset:int -> ?dst_offset:int -> ?length:int -> src:t -> t -> unit

  (** {1 Fills}

      These count in elements of 8, 16 and 32 bits; [length] is by default the rest. *)

  val fill8 : ?offset:int -> ?length:int -> t -> int -> unit
  val fill16 : ?offset:int -> ?length:int -> t -> int -> unit
  val fill32 : ?offset:int -> ?length:int -> t -> int32 -> unit

  (** {1 The pointer} *)

  (** Lends the address, which only on [Host] is a host pointer. It is valid until the function
      returns, even if the memory is freed meanwhile. *)
  val with_pointer : t -> (unit Ctypes.ptr -> 'a) -> 'a

  (** The address, as in ["0x7f3a00000000"]. *)
  val to_hex : t -> string

  (** [((pointer 0x7f3a00000000) (size 24) (device (Gpu 0)))], or [Freed]. *)
  val sexp_of_t : t -> Sexplib0.Sexp.t
end

(** Memory that carries a description. *)
module Image : sig
  type format = [ `Uint8 | `Uint16 | `Uint32 | `Float32 | `Int16 | `Int32 | `Float64 | `Float16 ]

  (** Height x width x channels, height x channels x width, and channels x height x width. *)
  type layout = [ `Bip | `Bil | `Bsq ]

  type description = {
    width : int;
    height : int;
    channels : int;
    format : format;
    layout : layout;
    wavelengths : float array;  (** Nanometres, one per channel, or none. *)
    metadata : (string * string) list;  (** The other keys of an ENVI header. *)
  }

  (** Loads an ENVI file, named by its header or its data, as [`Bip] in the file's element type. *)
  val load : ?device:Device.t -> string -> Memory.t

  (** Fails for plain bytes. *)
  val describe : Memory.t -> description

  (** A copy, with the dimensions of the image's layout. *)
  val to_array3 :
    ('a, 'b) Bigarray.kind -> Memory.t -> ('a, 'b, Bigarray.c_layout) Bigarray.Array3.t
end

(** Sharing memory with any process on the machine, without a copy. *)
module Export : sig
  (** A reference of its own to the memory. Its bytes open until it is freed or garbage collected,
      so hold it with {!use}, or {!free} it later on. *)
  type t

  val create : Memory.t -> t
  val free : t -> unit
  val use : t -> (t -> 'a) -> 'a

  (** The bytes for {!open_payload}, in the cuvis SDK's format. *)
  val payload : t -> string

  (** The bytes of a [CUVIS_CUDA_IPC_DESCRIPTOR], for {!open_descriptor}. *)
  val descriptor : t -> string

  (** Maps an export with its description; the memory outlives the export. [device] is a peer of the
      GPU that holds it, by default that GPU. The exporter may take [timeout] to answer, by default
      10. *)
  val open_payload : ?read_only:bool -> ?device:Device.t -> ?timeout:float -> string -> Memory.t

  val open_descriptor : ?read_only:bool -> ?device:Device.t -> ?timeout:float -> string -> Memory.t
end

(** Receiving frames from a live channel. *)
module Subscriber : sig
  type t

  (** [`Latest] gets the newest frame and holds no one back. [`Every] gets all in order, and the
      publisher waits for it. *)
  type policy = [ `Latest | `Every ]

  (** Subscribes by name; the publisher may come later. By default it is [`Latest], may hold a
      [quota] of 2 frames at once, and sleeps in a receive where [spin] keeps a core busy. Frames are
      read-only; with [~read_only:false] all other subscribers see this one's writes. The other
      options are those of {!Export.open_payload}. *)
  val create :
    ?policy:policy -> ?quota:int -> ?spin:bool -> ?read_only:bool -> ?device:Device.t ->
    ?timeout:float -> string -> t

  (** Ends a {!receive} on another thread with [None]. Received frames stay valid. *)
  val free : t -> unit

  val use : t -> (t -> 'a) -> 'a

  (** Waits for the next frame, or gives [None] once the channel has ended. It fails with [`Timeout]
      after [timeout], and with [`Limit] if frames that are still held fill the quota. *)
  val receive : ?timeout:float -> t -> Memory.t option

  (** Runs a function on each frame and frees it, until the channel ends. *)
  val iter : (Memory.t -> unit) -> t -> unit

  type frame_info = {
    sequence : int;  (** Counts the publisher's frames from 1. *)
    missed : int;  (** Frames since this subscriber's last that it did not get. *)
    timestamp_ns : int64;  (** As the publisher gave it. *)
    published_ns : int64;  (** [CLOCK_MONOTONIC] when it was published. *)
    user_data : string;
  }

  (** Fails for memory that is no frame. *)
  val frame_info : Memory.t -> frame_info
end
