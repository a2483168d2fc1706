(* Against other files named libcuvis_cuda.so.1. *)

open Cuvis_cuda
open Support

let echoes text = fails (`Other 99) text

(* See ../haskell/echoing_library.c. *)
let echoing =
  [ it "each option of an open has its field" (fun () ->
        echoes "flags 0 device 0 timeout 0" (fun () -> Export.open_payload "");
        echoes "flags 3 device 5 timeout 1500" (fun () ->
            Export.open_payload ~read_only:true ~device:(Gpu 5) ~timeout:1.5 ""));
    it "each option of a subscriber has its field" (fun () ->
        echoes "flags 0 policy 0 quota 0 device 0 timeout 0" (fun () -> Subscriber.create "any");
        echoes "flags 4 " (fun () -> Subscriber.create ~spin:true "any");
        echoes "flags 8 " (fun () -> Subscriber.create ~read_only:false "any");
        echoes "flags 2 policy 1 quota 4 device 5 timeout 1" (fun () ->
            Subscriber.create ~policy:`Every ~quota:4 ~read_only:true ~device:(Gpu 5)
              ~timeout:1e-9 "any"));
    it "a function that the library lacks is named" (fun () ->
        fails `Not_available "cuvis_cuda_device_get_count" Device.gpu_count) ]

let unloadable =
  [ it "the exception names the file and the way out" (fun () ->
        fails `Not_available "libcuvis_cuda.so.1" Device.gpu_count;
        fails `Not_available "LD_LIBRARY_PATH" (fun () -> Image.load ~device:Host "any")) ]
