open Cuvis_cuda
open OUnit2
open Support

let pixels number = String.init 24 (fun index -> Char.chr (number + index))
let next subscriber = Option.get (Subscriber.receive subscriber)

let with_channel ?(policy = `Every) ?quota ?spin count f =
  let name = channel_name () in
  with_publisher name count (fun publisher ->
      Subscriber.use (Subscriber.create ~policy ?quota ?spin name) (f publisher))

let with_silence f = with_channel 0 (fun _ -> f)

let all_frames_arrive spin () =
  with_channel ~spin 30 @@ fun publisher subscriber ->
  publisher.finish ();
  (* Reachable, so that only [iter] can free them. *)
  let seen = ref [] in
  let check frame =
    seen := frame :: !seen;
    same_text (pixels (List.length !seen)) (contents frame)
  in
  Subscriber.iter check subscriber;
  same_int 30 (List.length !seen);
  assert_bool "a frame came after the end" (Option.is_none (Subscriber.receive subscriber))

let cases =
  [ it "every frame arrives in order until the channel closes" (all_frames_arrive false);
    it "the same holds for a spinning subscriber" (all_frames_arrive true);
    it "the latest frame comes with its description, its times and the user's bytes" (fun () ->
        with_channel ~policy:`Latest 7 @@ fun publisher subscriber ->
        same_text "published" (input_line publisher.output);
        Memory.use (next subscriber) @@ fun frame ->
        let info = Subscriber.frame_info frame in
        assert_equal (7, 6, 7000L) (info.sequence, info.missed, info.timestamp_ns);
        same_text "frame\000\007" info.user_data;
        assert_bool "it has no time" (info.published_ns > 7000L);
        assert_equal `Bsq (Image.describe frame).layout;
        same_int (7 + 12 + (2 * 4) + 1) (Image.to_array3 Bigarray.int8_unsigned frame).{1, 2, 1});
    it "a frame of float16 has its format, and its elements' bits" (fun () ->
        let name = channel_name () in
        with_child "test_binding_publisher" [ name; "1"; "float16" ] @@ fun _ ->
        Subscriber.use (Subscriber.create ~policy:`Every name) @@ fun subscriber ->
        Memory.use (next subscriber) @@ fun frame ->
        assert_equal `Float16 (Image.describe frame).format;
        same_int 0x0403 (Image.to_array3 Bigarray.int16_unsigned frame).{0, 0, 1};
        fails `Argument "holds float16" (fun () -> Memory.to_bigarray Bigarray.float32 frame));
    it "a subscriber may come before its publisher" (fun () ->
        let name = channel_name () in
        Subscriber.use (Subscriber.create ~policy:`Every name) @@ fun subscriber ->
        with_publisher name 1 @@ fun _ ->
        same_text (pixels 1) (Memory.use (next subscriber) contents));
    it "held frames fill the quota, and outlive the channel" (fun () ->
        with_channel ~quota:3 4 (fun _ subscriber ->
            let held = List.init 3 (fun _ -> next subscriber) in
            fails `Limit "quota" (fun () -> next subscriber);
            held)
        |> List.map (fun frame -> Memory.use frame contents)
        |> assert_equal (List.map pixels [ 1; 2; 3 ]));
    it "frames that are garbage do not fill the quota" (fun () ->
        with_channel 20 @@ fun _ subscriber ->
        for number = 1 to 20 do same_text (pixels number) (contents (next subscriber)) done);
    it "a receive ends by its timeout, and not before" (fun () ->
        with_silence @@ fun subscriber ->
        fails `Timeout "no frame in 0 s" (fun () -> Subscriber.receive ~timeout:0. subscriber);
        let start = Unix.gettimeofday () in
        fails `Timeout "no frame in 0.12 s" (fun () -> Subscriber.receive ~timeout:0.12 subscriber);
        assert_bool "it ended early" (Unix.gettimeofday () -. start >= 0.12));
    it "a receive answers Ctrl-C" (fun () ->
        with_silence @@ fun subscriber ->
        Sys.catch_break true;
        Fun.protect ~finally:(fun () -> Sys.catch_break false) @@ fun () ->
        with_process "sh" [ "-c"; "read -r _; sleep 0.1; kill -INT $PPID" ] @@ fun keyboard ->
        assert_raises Sys.Break (fun () -> keyboard.finish (); Subscriber.iter ignore subscriber));
    it "a free ends a receive on another thread, and a later one is an exception" (fun () ->
        with_silence @@ fun subscriber ->
        let waiting = background (fun () -> Subscriber.receive subscriber) in
        Thread.delay 1.;
        for _ = 1 to 2 do Subscriber.free subscriber done;
        assert_bool "a frame came" (Option.is_none (waiting ()));
        fails `Handle "after a free" (fun () -> Subscriber.receive subscriber));
    it "a bad name, quota, timeout or frame is an exception" (fun () ->
        fails `Argument "a/b" (fun () -> Subscriber.create "a/b");
        fails `Argument "NUL" (fun () -> Subscriber.create "a\000b");
        fails `Argument "quota is -1" (fun () -> Subscriber.create ~quota:(-1) "camera");
        with_silence (fun subscriber ->
            fails `Argument "-1 s" (fun () -> Subscriber.receive ~timeout:(-1.) subscriber));
        fails `Not_found "frame" (fun () -> Memory.use (load_sample ()) Subscriber.frame_info)) ]
