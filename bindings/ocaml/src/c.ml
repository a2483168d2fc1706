(* The C interface: its functions, structs and constants. *)

include Cuvis_cuda_description.Functions.Make (Stubs)
include Cuvis_cuda_description.Types.Make (Layout)
