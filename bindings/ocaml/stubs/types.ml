(* The structs and constants in use. Their sizes, offsets and values come from the header. *)

open Ctypes

module Make (T : TYPE) = struct
  open T

  let code name = constant ("CUVIS_CUDA_" ^ name) int

  module Struct (Name : sig val name : string end) = struct
    type t

    let t : t structure typ = structure Name.name
  end

  module Failure = struct
    include Struct (struct let name = "failure" end)
    let kind = field t "kind" int
    let message = field t "message" string
    let () = seal t
  end

  module View = struct
    include Struct (struct let name = "cuvis_cuda_mem_view_t" end)
    let device_ptr = field t "device_ptr" (ptr void)
    let size = field t "size" int64_t
    let device_ordinal = field t "device_ordinal" int
    let () = seal t
  end

  module Mem_info = struct
    include Struct (struct let name = "cuvis_cuda_mem_info_t" end)
    let is_image = field t "is_image" int
    let () = seal t
  end

  module Counters = struct
    include Struct (struct let name = "cuvis_cuda_mem_counters_t" end)
    let live_bytes = field t "live_bytes" int64_t
    let () = seal t
  end

  module Metadata = struct
    include Struct (struct let name = "cuvis_cuda_metadata_t" end)
    let key = field t "key" string
    let value = field t "value" string
    let () = seal t
  end

  module Description = struct
    include Struct (struct let name = "cuvis_cuda_image_description_t" end)
    let width = field t "width" int64_t
    let height = field t "height" int64_t
    let channels = field t "channels" int64_t
    let format = field t "format" int
    let layout = field t "layout" int
    let wavelengths = field t "wavelengths" (ptr double)
    let metadata = field t "metadata" (ptr Metadata.t)
    let metadata_count = field t "metadata_count" int64_t
    let () = seal t
  end

  module Descriptor = struct
    include Struct (struct let name = "cuvis_cuda_ipc_descriptor_t" end)
    let () = seal t
  end

  module Open_options = struct
    include Struct (struct let name = "cuvis_cuda_open_options_t" end)
    let flags = field t "flags" int
    let device = field t "device" int
    let timeout_ms = field t "timeout_ms" int
    let () = seal t
  end

  module Subscriber_options = struct
    include Struct (struct let name = "cuvis_cuda_subscriber_options_t" end)
    let flags = field t "flags" int
    let policy = field t "policy" int
    let quota = field t "quota" int
    let device = field t "device" int
    let timeout_ms = field t "timeout_ms" int64_t
    let () = seal t
  end

  module Frame_info = struct
    include Struct (struct let name = "cuvis_cuda_frame_info_t" end)
    let sequence = field t "sequence" int64_t
    let missed = field t "missed" int64_t
    let timestamp_ns = field t "timestamp_ns" int64_t
    let published_ns = field t "published_ns" int64_t
    let user_data = field t "user_data" (ptr char)
    let user_size = field t "user_size" int64_t
    let () = seal t
  end

  let device_host = code "DEVICE_HOST"
  let ipc_backend_auto = code "IPC_BACKEND_AUTO"
  let ipc_payload_size = code "IPC_PAYLOAD_SIZE"
  let open_read_only = code "OPEN_READ_ONLY"
  let open_device_set = code "OPEN_DEVICE_SET"
  let subscribe_writable = code "SUBSCRIBE_WRITABLE"
  let subscribe_device_set = code "SUBSCRIBE_DEVICE_SET"
  let subscribe_spin = code "SUBSCRIBE_SPIN"
  let policy_latest = code "POLICY_LATEST"
  let policy_every = code "POLICY_EVERY"

  let codes prefix = List.map (fun (name, value) -> (code (prefix ^ name), value))

  let formats =
    codes "FORMAT_"
      [ ("UINT8", `Uint8); ("UINT16", `Uint16); ("UINT32", `Uint32); ("FLOAT32", `Float32);
        ("INT16", `Int16); ("INT32", `Int32); ("FLOAT64", `Float64); ("FLOAT16", `Float16) ]

  let layouts = codes "LAYOUT_" [ ("BIP", `Bip); ("BIL", `Bil); ("BSQ", `Bsq) ]

  let error_kinds =
    codes "ERROR_"
      [ ("ARGUMENT", `Argument); ("HANDLE", `Handle); ("NOT_FOUND", `Not_found);
        ("NOT_AVAILABLE", `Not_available); ("OUT_OF_MEMORY", `Out_of_memory); ("DRIVER", `Driver);
        ("SYSTEM", `System); ("FILE_NOT_FOUND", `File_not_found); ("DAMAGED", `Damaged);
        ("UNSUPPORTED", `Unsupported); ("LIMIT", `Limit); ("CANCELLED", `Cancelled);
        ("TIMEOUT", `Timeout); ("ENDED", `Ended); ("UNREACHABLE", `Unreachable);
        ("PERMISSION", `Permission); ("COMPILE", `Compile); ("INTERNAL", `Internal);
        ("CLOSED", `Closed); ("IN_USE", `In_use) ]
end
