(* Ownership of the library's handles. *)

open Ctypes

type t = { cell : int32 ptr; freed : bool Atomic.t; release : int32 ptr -> unit ptr }

(* Holds the finaliser off until here. *)
let keep handle = ignore (Sys.opaque_identity handle)

let free handle =
  if not (Atomic.exchange handle.freed true) then Error.check (handle.release handle.cell);
  keep handle

(* Also covers a [free] that Sys.Break cut short. The library sets a freed cell to 0, and ignores a
   0. *)
let finalise handle = try Error.check (handle.release handle.cell) with Error.Error _ -> ()

(* The finaliser comes first, so that Sys.Break just after the call leaks nothing. *)
let acquire release create =
  let handle = { cell = allocate int32_t 0l; freed = Atomic.make false; release } in
  Gc.finalise finalise handle;
  let attempt () = Error.check (create handle.cell) in
  (* The collector does not know what a handle holds, so garbage may fill a GPU or a quota. *)
  (try attempt () with Error.Error ((`Out_of_memory | `Limit), _) -> Gc.full_major (); attempt ());
  handle

(* An explicit free meanwhile is safe: the library checks every handle. *)
let use handle f =
  let result = f (if Atomic.get handle.freed then 0l else !@(handle.cell)) in
  keep handle;
  result

let call handle f = use handle (fun number -> Error.check (f number))

(* Unlike Fun.protect, it wraps no exception: a failed GPU fails the work and the free alike. *)
let scoped handle f =
  match f () with
  | result -> free handle; result
  | exception failure ->
    let trace = Printexc.get_raw_backtrace () in
    (try free handle with Error.Error _ -> ());
    Printexc.raise_with_backtrace failure trace
