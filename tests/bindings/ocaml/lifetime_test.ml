open Cuvis_cuda
open OUnit2
open Support

let nothing_is_live () = same_int 0 (Device.live_bytes device)
let something_is_live () = assert_bool "nothing is live" (Device.live_bytes device > 0)

let cases =
  [ it "a second free does nothing, and any other use is an exception" (fun () ->
        let cube = load_sample () in
        let export = Export.create cube and stale f = fails `Handle "after a free" f in
        for _ = 1 to 2 do Memory.free cube; Export.free export done;
        nothing_is_live ();
        stale (fun () -> contents cube);
        stale (fun () -> Memory.fill8 cube 0);
        stale (fun () -> Memory.to_hex cube);
        stale (fun () -> Memory.with_pointer cube ignore);
        stale (fun () -> Image.describe cube);
        stale (fun () -> Export.create cube);
        stale (fun () -> Export.payload export));
    it "threads may free the same memory at once" (fun () ->
        for _ = 1 to 100 do
          let memory = of_string "x" in
          List.init 4 (fun _ -> background (fun () -> Memory.free memory))
          |> List.iter (fun wait -> wait ());
          nothing_is_live ()
        done);
    it "a scope frees on an exception" (fun () ->
        assert_raises Exit (fun () ->
            Memory.use (load_sample ()) @@ fun cube ->
            Export.use (Export.create cube) (fun _ -> something_is_live (); raise Exit));
        nothing_is_live ());
    it "finalisers free a cube, its export and its import" (fun () ->
        let[@inline never] leave_garbage () =
          let export = Export.create (load_sample ()) in
          same_text sample_bytes (contents (Export.open_payload (Export.payload export)));
          something_is_live ();
          ignore (Sys.opaque_identity export)
        in
        leave_garbage ();
        Gc.full_major ();
        nothing_is_live ());
    it "a lent pointer outlasts the garbage collector" (fun () ->
        Memory.with_pointer (load_sample ()) (fun _ -> Gc.full_major (); something_is_live ());
        Gc.full_major ();
        nothing_is_live ());
    it "a lent pointer outlasts a free" (fun () ->
        let memory = of_string ~device:Host "kept" in
        Memory.with_pointer memory (fun start ->
            Memory.free memory;
            Memory.use (of_string ~device:Host "lost") @@ fun _ ->
            same_text "kept" Ctypes.(string_from_ptr (from_voidp char start) ~length:4));
        same_int 0 (Device.live_bytes Host));
    it "a temporary array outlasts its copy while another thread collects" (fun () ->
        let copying = ref true and size = 1 lsl 25 in
        let collect () = while !copying do Gc.full_major (); Thread.yield () done in
        let collector = background collect in
        let sevens () =
          let values = Bigarray.(Genarray.create char c_layout [| size |]) in
          Bigarray.Genarray.fill values '7';
          values
        in
        let last = array Bigarray.char [| '.' |] in
        Fun.protect ~finally:(fun () -> copying := false; collector ()) (fun () ->
            Memory.use (Memory.of_bigarray ~device (sevens ()))
              (Memory.download ~src_offset:(size - 1) ~dst:last));
        assert_equal (array Bigarray.char [| '7' |]) last) ]
