(* Prints one of the generated sources; src/dune has the rules. *)

open Cuvis_cuda_description

(* Redefines the library's functions as macros, so that their stubs call them through dlopen. *)
module Macros = struct
  type 'a fn = unit
  type 'a return = unit
  type 'a result = unit

  let ( @-> ) _ () = ()
  let returning _ = ()

  let foreign name () =
    if String.starts_with ~prefix:"cuvis_cuda_" name then
      Printf.printf "#define %s(...) CHECKED_CALL(%s, __VA_ARGS__)\n" name name

  let foreign_value name _ = invalid_arg (name ^ " is no function")
end

let () =
  let out = Format.std_formatter and prefix = "cuvis_cuda_stub" in
  (* Any call may wait for a lock or the GPU, so none holds up the other threads. *)
  let concurrency = Cstubs.unlocked in
  let include_header () = print_endline "#include \"checked_call.h\"" in
  match Sys.argv with
  | [| _; "layout.c" |] ->
    include_header ();
    Cstubs.Types.write_c out (module Types.Make)
  | [| _; "stubs.c" |] ->
    include_header ();
    let module _ = Functions.Make (Macros) in
    Cstubs.write_c ~concurrency out ~prefix (module Functions.Make)
  | [| _; "stubs.ml" |] -> Cstubs.write_ml ~concurrency out ~prefix (module Functions.Make)
  | _ -> invalid_arg "usage: generate layout.c|stubs.c|stubs.ml"
