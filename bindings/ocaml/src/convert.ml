(* Values for and from C. What C could only take cut short is refused. *)

open Ctypes

let within name ~min ~max value =
  if value < min || value > max then
    Error.fail `Argument "%s is %d, and must be from %d to %d" name value min max;
  value

let largest_int = Int32.to_int Int32.max_int

let text value =
  if String.contains value '\000' then
    Error.fail `Argument "%S has a NUL in it, which no path or name can have" value;
  value

(* For a field in which 0 means the default. *)
let milliseconds = function
  | None -> 0
  | Some seconds when seconds > 0. ->
    Float.to_int (Float.min (Float.ceil (1000. *. seconds)) (Float.of_int largest_int))
  | Some seconds -> Error.fail `Argument "the timeout is %g s, and must be above 0" seconds

let flag condition bit = if condition then bit else 0
let pointer structure = to_voidp (addr structure)

(* A struct of zeros that begins with its size. *)
let sized typ =
  let start = allocate_n typ ~count:1 in
  from_voidp int64_t (to_voidp start) <-@ Int64.of_int (sizeof typ);
  !@start

let filled structure call =
  Error.check (call (pointer structure));
  structure

let output typ call =
  let value = allocate_n typ ~count:1 in
  Error.check (call value);
  !@value

let get_int structure field = Int64.to_int (getf structure field)

let decode name codes code =
  match List.assoc_opt code codes with
  | Some value -> value
  | None ->
    Error.fail `Unsupported "the image's %s %d is newer than this binding; update it" name code
