open Cuvis_cuda
open OUnit2
open Support

let first = Device.Gpu 0 and second = Device.Gpu 1

(* One of the simulated driver's controls. OUnit wants the environment back as it was, and Unix
   cannot unset a variable. *)
let switch name =
  Unix.putenv name "";
  fun value f -> Unix.putenv name value; Fun.protect ~finally:(fun () -> Unix.putenv name "") f

let without_peers = switch "SIMULATED_CUDA_NO_PEERS" "1"
let failing = switch "SIMULATED_CUDA_FAIL"

let with_two_gpus f =
  Memory.use (of_string ~device:first "abcdef") @@ fun src ->
  Memory.use (of_string ~device:second "......") (f src)

let cases =
  [ it "two GPUs are peers, and no device is its own or the host's" (fun () ->
        same_int 2 (Device.gpu_count ());
        assert_equal [ true; false; false ]
          (List.map (fun peer -> Device.can_access_peer first ~peer) [ second; first; Host ]));
    it "between GPUs that are no peers a peer copy is refused, and a copy goes through" (fun () ->
        without_peers @@ fun () ->
        with_two_gpus @@ fun src dst ->
        fails `Not_available "device 1 cannot reach" (fun () -> Memory.copy_peer ~src dst);
        Memory.copy ~src dst;
        same_text "abcdef" (contents dst));
    it "a peer copy enables access, which lasts until it is disabled" (fun () ->
        with_two_gpus @@ fun src dst ->
        let copy () = Memory.copy_peer ~src_offset:1 ~dst_offset:3 ~length:2 ~src dst in
        copy ();
        same_text "...bc." (contents dst);
        failing "cuCtxEnablePeerAccess=999" @@ fun () ->
        copy ();
        Device.disable_peer second ~peer:first;
        fails `Driver "cuCtxEnablePeerAccess" copy);
    it "an export opens onto a peer" (fun () ->
        Export.use (Memory.use (load_sample ()) Export.create) @@ fun export ->
        Memory.use (Export.open_payload ~device:second (Export.payload export)) @@ fun mapped ->
        assert_equal second (Memory.device mapped);
        same_text sample_bytes (contents mapped));
    it "an allocation that finds no memory collects the garbage before it fails" (fun () ->
        let[@inline never] leave_garbage () = ignore (of_string ~device:second "x") in
        leave_garbage ();
        failing "cuMemCreate=2" (fun () ->
            fails `Out_of_memory "cuvis_cuda_mem_alloc" (fun () ->
                Memory.allocate ~device:second (1 lsl 24)));
        same_int 0 (Device.live_bytes second)) ]
