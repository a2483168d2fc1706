open Cuvis_cuda
open OUnit2
open Support

let cases =
  [ it "the default device is the first GPU, or else the host" (fun () ->
        assert_equal device (Device.default ());
        assert_equal device (Memory.use (Image.load (sample_file ())) Memory.device));
    it "a cube loads with its description and its bytes" (fun () ->
        Memory.use (load_sample ()) @@ fun cube ->
        assert_equal sample_description (Image.describe cube);
        same_text sample_bytes (contents cube);
        let values = Image.to_array3 Bigarray.int16_unsigned cube in
        let index = (((1 * 3) + 2) * 4) + 1 in
        same_int (String.get_uint16_le sample_bytes (2 * index)) values.{1, 2, 1});
    it "every element type has its format and its kind of array" (fun () ->
        let check data_type format kind =
          let bytes = String.make (24 * Bigarray.kind_size_in_bytes kind) '\000' in
          Memory.use (Image.load ~device (write_cube data_type bytes)) @@ fun cube ->
          assert_equal
            { sample_description with format; wavelengths = [||]; metadata = [] }
            (Image.describe cube);
          same_int 24 (Bigarray.Array1.dim (Memory.to_bigarray kind cube))
        in
        check 1 `Uint8 Bigarray.int8_unsigned;
        check 12 `Uint16 Bigarray.int16_unsigned;
        check 13 `Uint32 Bigarray.int32;
        check 4 `Float32 Bigarray.float32;
        check 2 `Int16 Bigarray.int16_signed;
        check 3 `Int32 Bigarray.int32;
        check 5 `Float64 Bigarray.float64);
    it "an array of another kind than the image's is refused" (fun () ->
        Memory.use (load_sample ()) @@ fun cube ->
        fails `Argument "holds uint16" (fun () -> Memory.to_bigarray Bigarray.int16_signed cube);
        fails `Argument "holds uint16" (fun () ->
            Memory.upload ~src:(array Bigarray.float32 [| 1. |]) cube);
        fails `Argument "not bytes" (fun () -> Image.to_array3 Bigarray.char cube);
        same_text sample_bytes (contents cube));
    it "a bad file is an exception with the library's message" (fun () ->
        fails `File_not_found "absent.hdr" (fun () -> Image.load ~device "absent.hdr");
        fails `Damaged "cut short" (fun () -> Image.load ~device (write_cube 12 "short"));
        fails `Argument "NUL" (fun () -> Image.load ~device (sample_file () ^ "\000.bak"));
        same_text "Cuvis_cuda.Error: why" (Printexc.to_string (Error (`Limit, "why"))));
    it "plain bytes have no description" (fun () ->
        fails `Not_found "cuvis_cuda_image_get_description" (fun () ->
            Memory.use (of_string "x") Image.describe));
    it "a finaliser's failed call does not replace the error of another call" (fun () ->
        (* It runs at the first allocation after a collection, wherever that falls. *)
        let runs = ref 0 and armed = ref true and settings = Gc.get () in
        let rec arm () = Gc.finalise_last intrude (ref 0)
        and intrude () =
          incr runs;
          fails `File_not_found "inner.hdr" (fun () -> Image.load ~device:Host "inner.hdr");
          if !armed then arm ()
        in
        Gc.set { settings with minor_heap_size = 4096 };
        arm ();
        Fun.protect ~finally:(fun () -> armed := false; Gc.set settings) (fun () ->
            while !runs < 1000 do
              ignore (Sys.opaque_identity (Array.make (Random.int 64) 0));
              fails `File_not_found "outer.hdr" (fun () -> Image.load ~device:Host "outer.hdr")
            done)) ]
