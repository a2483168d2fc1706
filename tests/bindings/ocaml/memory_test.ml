open Cuvis_cuda
open OUnit2
open Support

let int32s = array Bigarray.int32
let holding text f = Memory.use (of_string text) f

let cases =
  [ it "an array of any shape and layout is copied in the order of its storage" (fun () ->
        let open Bigarray in
        let matrix = Array2.of_array float64 fortran_layout [| [| 1.; 2. |]; [| 3.; 4. |] |] in
        Memory.use (Memory.of_bigarray ~device (genarray_of_array2 matrix)) @@ fun memory ->
        same_int 32 (Memory.size memory);
        Memory.upload ~src_offset:3 ~src:(genarray_of_array2 matrix) memory;
        assert_equal (Array1.of_array float64 c_layout [| 4.; 3.; 2.; 4. |])
          (Memory.to_bigarray float64 memory));
    it "uploads and downloads count in elements" (fun () ->
        Memory.use (Memory.of_bigarray ~device (int32s [| 1l; 2l; 3l; 4l |])) @@ fun memory ->
        Memory.upload ~src_offset:1 ~dst_offset:2 ~length:1 ~src:(int32s [| 7l; 8l; 9l |]) memory;
        let dst = int32s [| 0l; 0l; 0l; 0l; 0l |] in
        Memory.download ~src_offset:1 ~dst_offset:2 ~length:2 ~dst memory;
        assert_equal (int32s [| 0l; 0l; 2l; 8l; 0l |]) dst;
        Memory.download ~src_offset:2 ~dst memory;
        Memory.download ~src_offset:4 ~dst_offset:5 ~dst memory;
        assert_equal (int32s [| 8l; 4l; 2l; 8l; 0l |]) dst);
    it "raw pointers count in bytes" (fun () ->
        holding "abcdef" @@ fun memory ->
        let host = Ctypes.CArray.(start (of_string "XYZ.")) in
        Memory.upload_raw ~dst_offset:1 ~length:2 ~src:host memory;
        Memory.download_raw ~src_offset:2 ~length:3 ~dst:host memory;
        same_text "aXYdef" (contents memory);
        same_text "Yde." (Ctypes.string_from_ptr host ~length:4);
        fails `Argument "NULL" (fun () -> Memory.upload_raw ~length:1 ~src:Ctypes.null memory));
    it "a copy runs within a device and to the host" (fun () ->
        holding "abcdef" @@ fun src ->
        holding "......" @@ fun dst ->
        Memory.copy ~src_offset:1 ~dst_offset:3 ~length:2 ~src dst;
        Memory.use (Memory.allocate ~device:Host 6) @@ fun host ->
        Memory.copy ~src:dst host;
        same_text "...bc." (contents host);
        fails `Argument "overlap" (fun () -> Memory.copy ~src_offset:1 ~src src));
    it "the three fills count in their own elements" (fun () ->
        Memory.use (Memory.allocate ~device 13) @@ fun memory ->
        Memory.fill8 memory 0xFF;
        Memory.fill8 ~offset:1 ~length:1 memory 1;
        Memory.fill16 ~offset:1 ~length:2 memory 0x8002;
        Memory.fill32 ~offset:2 memory 0xF0000003l;
        same_text "\xFF\x01\x02\x80\x02\x80\xFF\xFF\x03\x00\x00\xF0\xFF" (contents memory));
    it "a range or value that does not fit is refused, and nothing is written" (fun () ->
        holding "12345678" @@ fun memory ->
        let values = int32s [| 1l; 2l; 3l |] and refused part = fails `Argument part in
        refused "length 3 at offset 0" (fun () -> Memory.upload ~src:values memory);
        refused "does not fit the source" (fun () ->
            Memory.upload ~src_offset:2 ~length:2 ~src:values memory);
        refused "fit the target" (fun () -> Memory.download ~dst_offset:2 ~dst:values memory);
        refused "offset -1" (fun () -> Memory.download ~dst_offset:(-1) ~dst:values memory);
        refused "length -1" (fun () -> Memory.download ~length:(-1) ~dst:values memory);
        (* Times 4, these wrap to 0. *)
        refused "outside" (fun () -> Memory.fill32 ~offset:(1 lsl 61) ~length:1 memory 0l);
        refused "does not fit" (fun () -> Memory.upload ~length:(1 lsl 61) ~src:values memory);
        refused "is 256" (fun () -> Memory.fill8 memory 256);
        refused "is -1" (fun () -> Memory.fill16 memory (-1));
        refused "is 4294967296" (fun () -> Memory.fill16 memory (1 lsl 32));
        same_text "12345678" (contents memory);
        assert_equal (int32s [| 1l; 2l; 3l |]) values);
    it "a bad size or device is refused" (fun () ->
        fails `Argument "size is -1" (fun () -> Memory.allocate ~device (-1));
        fails `Argument "size is 0" (fun () -> of_string "");
        fails `Argument "number is -1" (fun () -> Memory.allocate ~device:(Gpu (-1)) 1);
        fails `Argument "4294967296" (fun () -> Memory.allocate ~device:(Gpu (1 lsl 32)) 1);
        fails `Argument "no whole number" (fun () ->
            holding "123" (Memory.to_bigarray Bigarray.int32)));
    it "the pointer has a hexadecimal and an S-expression form" (fun () ->
        let memory = of_string "abc" in
        let hex = Memory.to_hex memory in
        let printed () = Sexplib0.Sexp.to_string (Memory.sexp_of_t memory) in
        assert_bool hex (Str.string_match (Str.regexp "0x[0-9a-f]+$") hex 0);
        assert_equal (Memory.with_pointer memory Ctypes.raw_address_of_ptr)
          (Nativeint.of_string hex);
        let place = if device = Host then " Host" else "(Gpu 0)" in
        same_text (Printf.sprintf "((pointer %s)(size 3)(device%s))" hex place) (printed ());
        Memory.free memory;
        same_text "Freed" (printed ())) ]
