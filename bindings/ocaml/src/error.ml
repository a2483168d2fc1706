type kind =
  [ `Argument | `Handle | `Not_found | `Not_available | `Out_of_memory | `Driver | `System
  | `File_not_found | `Damaged | `Unsupported | `Limit | `Cancelled | `Timeout | `Ended
  | `Unreachable | `Permission | `Compile | `Internal | `Closed | `In_use | `Other of int ]

exception Error of kind * string

let () =
  Printexc.register_printer (function
      | Error (_, message) -> Some ("Cuvis_cuda.Error: " ^ message)
      | _ -> None)

let fail kind = Printf.ksprintf (fun message -> raise (Error (kind, message)))

(* Raises the failure that a call gave. *)
let check outcome =
  let open Ctypes in
  if not (is_null outcome) then begin
    let failure = !@(from_voidp C.Failure.t outcome) in
    let code = getf failure C.Failure.kind and message = getf failure C.Failure.message in
    C.free_failure outcome;
    raise (Error (Option.value (List.assoc_opt code C.error_kinds) ~default:(`Other code), message))
  end
