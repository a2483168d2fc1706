open Ctypes

type t = Handle.t

let create (memory : Memory.t) =
  Handle.use memory.handle (fun number ->
      Handle.acquire C.ipc_handle_free (C.ipc_handle_create number C.ipc_backend_auto))

let free = Handle.free
let use export f = Handle.scoped export (fun () -> f export)

let written export length write =
  let start = allocate_n char ~count:length in
  Handle.call export (fun number -> write number (to_voidp start));
  string_from_ptr start ~length

let payload export =
  written export C.ipc_payload_size (fun number start ->
      C.ipc_get_payload number start (Int64.of_int C.ipc_payload_size))

let descriptor_size = sizeof C.Descriptor.t
let descriptor export = written export descriptor_size C.ipc_get_descriptor

let open_with call ?(read_only = false) ?device ?timeout bytes =
  let module O = C.Open_options in
  let options = Convert.sized O.t in
  setf options O.flags
    Convert.(flag read_only C.open_read_only lor flag (device <> None) C.open_device_set);
  Option.iter (fun device -> setf options O.device (Device.code device)) device;
  setf options O.timeout_ms (Convert.milliseconds timeout);
  let start = to_voidp (CArray.start (CArray.of_string bytes)) in
  Memory.acquire (call start (String.length bytes) (Convert.pointer options))

let open_payload = open_with (fun start length -> C.ipc_open_payload start (Int64.of_int length))

let open_descriptor =
  open_with (fun start length ->
      if length <> descriptor_size then
        Error.fail `Damaged "open_descriptor: a descriptor has %d bytes, not %d"
          descriptor_size length;
      C.ipc_open start)
