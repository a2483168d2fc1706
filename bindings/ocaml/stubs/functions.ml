(* The library's functions. Each gives null or a failure; see checked_call.h. *)

open Ctypes

module Make (F : FOREIGN) = struct
  open F

  let bind name = foreign ("cuvis_cuda_" ^ name)
  let handle = int32_t
  let size = int64_t
  let any = ptr void
  let outcome = returning (ptr void)

  let free_failure = foreign "free" (any @-> returning void)

  let device_get_count = bind "device_get_count" (ptr int @-> outcome)
  let peer_can_access = bind "peer_can_access" (int @-> int @-> ptr int @-> outcome)
  let peer_enable = bind "peer_enable" (int @-> int @-> outcome)
  let peer_disable = bind "peer_disable" (int @-> int @-> outcome)

  let mem_get_counters = bind "mem_get_counters" (int @-> any @-> outcome)
  let mem_alloc = bind "mem_alloc" (int @-> size @-> int @-> ptr handle @-> outcome)
  let mem_alloc_from =
    bind "mem_alloc_from" (int @-> any @-> size @-> int @-> ptr handle @-> outcome)
  let mem_copy_handle = bind "mem_copy_handle" (handle @-> ptr handle @-> outcome)
  let mem_get_view = bind "mem_get_view" (handle @-> any @-> outcome)
  let mem_get_info = bind "mem_get_info" (handle @-> any @-> outcome)
  let mem_upload = bind "mem_upload" (handle @-> size @-> any @-> size @-> outcome)
  let mem_download = bind "mem_download" (handle @-> size @-> any @-> size @-> outcome)
  let mem_copy = bind "mem_copy" (handle @-> size @-> handle @-> size @-> size @-> outcome)
  let mem_fill = bind "mem_fill" (handle @-> size @-> int32_t @-> int @-> size @-> outcome)
  let mem_free = bind "mem_free" (ptr handle @-> outcome)

  let measurement_load = bind "measurement_load" (string @-> int @-> any @-> ptr handle @-> outcome)
  let measurement_get_image =
    bind "measurement_get_image" (handle @-> string @-> ptr handle @-> outcome)
  let measurement_free = bind "measurement_free" (ptr handle @-> outcome)
  let image_get_description = bind "image_get_description" (handle @-> any @-> outcome)

  let ipc_handle_create = bind "ipc_handle_create" (handle @-> int @-> ptr handle @-> outcome)
  let ipc_get_descriptor = bind "ipc_get_descriptor" (handle @-> any @-> outcome)
  let ipc_get_payload = bind "ipc_get_payload" (handle @-> any @-> size @-> outcome)
  let ipc_handle_free = bind "ipc_handle_free" (ptr handle @-> outcome)
  let ipc_open = bind "ipc_open" (any @-> any @-> ptr handle @-> outcome)
  let ipc_open_payload = bind "ipc_open_payload" (any @-> size @-> any @-> ptr handle @-> outcome)

  let subscriber_create = bind "subscriber_create" (string @-> any @-> ptr handle @-> outcome)
  let subscriber_receive = bind "subscriber_receive" (handle @-> int @-> ptr handle @-> outcome)
  let subscriber_free = bind "subscriber_free" (ptr handle @-> outcome)
  let frame_get_info = bind "frame_get_info" (handle @-> any @-> outcome)
end
