open Cuvis_cuda
open OUnit2

let it promise body = promise >:: fun _ -> body ()
let device = if Sys.getenv "CUVIS_CUDA_TEST_TARGET" = "host" then Device.Host else Device.Gpu 0
let same_text = assert_equal ~printer:(Printf.sprintf "%S")
let same_int = assert_equal ~printer:string_of_int

let has text part =
  match Str.search_forward (Str.regexp_string part) text 0 with
  | _ -> true
  | exception Not_found -> false

(* The function raises that kind, with a message that has the part in it. *)
let fails kind part f =
  match f () with
  | _ -> assert_failure ("it did not fail with " ^ part)
  | exception Error (actual, message) ->
    assert_bool ("another kind: " ^ message) (actual = kind);
    assert_bool (message ^ " lacks " ^ part) (has message part)

(* Starts a thread, and gives the function that waits for its result. *)
let background f =
  let outcome = ref (Result.error Exit) in
  let thread = Thread.create (fun () -> outcome := try Ok (f ()) with e -> Result.error e) () in
  fun () -> Thread.join thread; Result.fold ~ok:Fun.id ~error:raise !outcome

let array kind values = Bigarray.(genarray_of_array1 (Array1.of_array kind c_layout values))

let of_string ?(device = device) text =
  Memory.of_bigarray ~device (array Bigarray.char (Array.of_seq (String.to_seq text)))

let contents memory =
  let bytes = Memory.to_bigarray Bigarray.char memory in
  String.init (Bigarray.Array1.dim bytes) (Bigarray.Array1.get bytes)

let write_file path text =
  let file = open_out_bin path in
  output_string file text;
  close_out file

let read_all input =
  let text = Buffer.create 256 in
  (try Buffer.add_channel text input 65536 with End_of_file -> ());
  Buffer.contents text

(* Writes 3 x 2 x 4 elements of an ENVI data type, and gives the header's path. *)
let write_cube ?(keys = "") data_type bytes =
  write_file "cube.raw" bytes;
  Printf.ksprintf (write_file "cube.hdr")
    "ENVI\nsamples = 3\nlines = 2\nbands = 4\ninterleave = bip\nbyte order = 0\ndata type = %d\n%s"
    data_type keys;
  "cube.hdr"

let sample_bytes = String.init 48 (fun index -> Char.chr (5 * index))

let sample_description : Image.description =
  { width = 3; height = 2; channels = 4; format = `Uint16; layout = `Bip;
    wavelengths = [| 450.; 550.5; 650.; 750. |]; metadata = [ ("a", "1"); ("b", "{x}") ] }

let sample_file () =
  write_cube 12 sample_bytes
    ~keys:"wavelength = {450, 550.5, 650, 750}\nwavelength units = nm\na = 1\nb = {x}\n"

let load_sample () = Image.load ~device (sample_file ())

(* A program that runs until its input ends. *)
type child = { pid : int; output : in_channel; finish : unit -> unit }

let with_process program arguments f =
  let ((output, input) as process) =
    Unix.open_process_args program (Array.of_list (program :: arguments))
  in
  let result = f { pid = Unix.process_pid process; output; finish = (fun () -> close_out input) } in
  assert_equal ~msg:(program ^ " failed") (Unix.WEXITED 0) (Unix.close_process process);
  result

let output_of program arguments =
  with_process program arguments (fun child -> read_all child.output)

(* Runs the function once the program has printed a line, and then lets the program end. *)
let with_child program arguments f =
  with_process program arguments @@ fun child ->
  ignore (input_line child.output);
  let result = Fun.protect ~finally:child.finish (fun () -> f child) in
  ignore (read_all child.output);
  result

let channel_name =
  let count = ref 0 in
  fun () -> incr count; Printf.sprintf "ocaml-%d-%d" (Unix.getpid ()) !count

(* See ../haskell/publisher.c. *)
let with_publisher name count = with_child "test_binding_publisher" [ name; string_of_int count ]
