(* The programs in docs/ocaml.md. *)

open Support

let cases =
  [ it "the first shares a cube" (fun () ->
        same_text "3 x 2 x 4\n" (output_of "example1.exe" [ sample_file () ]));
    it "the second fills and copies" (fun () -> same_text "2 7 7\n" (output_of "example2.exe" []));
    it "the third prints a channel's frames" (fun () ->
        let name = channel_name () in
        with_publisher name 2 @@ fun publisher ->
        publisher.finish ();
        same_text "frame 1 starts with 1\nframe 2 starts with 2\n"
          (output_of "example3.exe" [ name ])) ]
