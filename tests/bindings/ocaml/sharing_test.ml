open Cuvis_cuda
open OUnit2
open Support

(* Gives the descriptor of a cube that a C program shares. *)
let with_producer f =
  with_child "example-producer" [ sample_file (); "descriptor" ] @@ fun child ->
  let file = open_in_bin "descriptor" in
  let bytes = read_all file in
  close_in file;
  f child bytes

let cases =
  [ it "a cube that C exports opens with equal bytes" (fun () ->
        with_producer @@ fun _ bytes ->
        Memory.use (Export.open_descriptor bytes) @@ fun cube ->
        assert_equal sample_description (Image.describe cube);
        same_text sample_bytes (contents cube));
    it "C opens an exported cube with equal bytes" (fun () ->
        Export.use (Memory.use (load_sample ()) Export.create) @@ fun export ->
        write_file "descriptor" (Export.descriptor export);
        let add total byte = ((total * 31) + Char.code byte) land 0xFFFFFFFF in
        same_text
          (Printf.sprintf "3 x 2 pixels, 4 channels\n450 to 750 nm\nchecksum %d\n"
             (String.fold_left add 0 sample_bytes))
          (output_of "example-consumer" [ "descriptor" ]));
    it "a payload opens the same memory, which outlives the export" (fun () ->
        let memory = of_string "old" in
        let same = Export.(use (create memory) (fun export -> open_payload (payload export))) in
        Memory.use memory (fun memory -> Memory.fill8 memory (Char.code 'n'));
        same_text "nnn" (Memory.use same contents));
    it "a read-only import refuses a write" (fun () ->
        with_producer @@ fun _ bytes ->
        Memory.use (Export.open_descriptor ~read_only:true bytes) @@ fun cube ->
        fails `Permission "read-only" (fun () -> Memory.fill8 cube 0));
    it "bytes that are cut short, damaged or of an ended export are an exception" (fun () ->
        let payload, descriptor =
          Export.use (Memory.use (load_sample ()) Export.create) (fun export ->
              (Export.payload export, Export.descriptor export))
        in
        fails `Ended "ended" (fun () -> Export.open_payload payload);
        fails `Damaged "207" (fun () -> Export.open_payload (String.sub payload 0 207));
        fails `Damaged "payload" (fun () -> Export.open_payload "");
        fails `Damaged "not 183" (fun () -> Export.open_descriptor (String.sub descriptor 0 183));
        fails `Damaged "cuvis_cuda_ipc_open" (fun () ->
            Export.open_descriptor (String.make 184 '\255'));
        fails `Argument "timeout is nan" (fun () -> Export.open_payload ~timeout:nan payload));
    it "a wait for a stopped exporter ends by its timeout, and lets other threads run" (fun () ->
        with_producer @@ fun child bytes ->
        let resume () = Unix.kill child.pid Sys.sigcont in
        Unix.kill child.pid Sys.sigstop;
        ignore (Unix.waitpid [ WUNTRACED ] child.pid);
        Fun.protect ~finally:resume @@ fun () ->
        fails `Timeout "cuvis_cuda_ipc_open" (fun () -> Export.open_descriptor ~timeout:0.05 bytes);
        let resumed = background (fun () -> Thread.delay 0.1; resume ()) in
        let cube = Export.open_descriptor ~timeout:infinity bytes in
        same_text sample_bytes (Memory.use cube contents);
        resumed ()) ]
