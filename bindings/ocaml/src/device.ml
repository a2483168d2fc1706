type t = Host | Gpu of int

let code = function
  | Host -> C.device_host
  | Gpu number -> Convert.within "the GPU's number" ~min:0 ~max:Convert.largest_int number

let of_code code = if code = C.device_host then Host else Gpu code
let gpu_count () = Convert.output Ctypes.int C.device_get_count
let default () = if gpu_count () > 0 then Gpu 0 else Host
let code_or_default = function Some device -> code device | None -> code (default ())

let live_bytes device =
  let counters = Convert.(filled (sized C.Counters.t)) (C.mem_get_counters (code device)) in
  Convert.get_int counters C.Counters.live_bytes

let can_access_peer device ~peer =
  Convert.output Ctypes.int (C.peer_can_access (code device) (code peer)) <> 0

let enable_peer device ~peer = Error.check (C.peer_enable (code device) (code peer))
let disable_peer device ~peer = Error.check (C.peer_disable (code device) (code peer))

let sexp_of_t : t -> Sexplib0.Sexp.t = function
  | Host -> Atom "Host"
  | Gpu number -> List [ Atom "Gpu"; Atom (string_of_int number) ]
