open Ctypes

type format = Memory.format
type layout = [ `Bip | `Bil | `Bsq ]

type description = {
  width : int;
  height : int;
  channels : int;
  format : format;
  layout : layout;
  wavelengths : float array;
  metadata : (string * string) list;
}

let load ?device path =
  let load = C.measurement_load (Convert.text path) (Device.code_or_default device) null in
  let measurement = Handle.acquire C.measurement_free load in
  Handle.scoped measurement @@ fun () ->
  Handle.use measurement (fun number -> Memory.acquire (C.measurement_get_image number "cube"))

let describe image =
  Memory.with_pinned image @@ fun number ->
  let module D = C.Description in
  let given = Memory.description number in
  let channels = Convert.get_int given D.channels and nanometres = getf given D.wavelengths in
  let entry index =
    let pair = !@(getf given D.metadata +@ index) in
    (getf pair C.Metadata.key, getf pair C.Metadata.value)
  in
  { width = Convert.get_int given D.width;
    height = Convert.get_int given D.height;
    channels;
    format = Memory.format_in given;
    layout = Convert.decode "layout" C.layouts (getf given D.layout);
    wavelengths =
      Array.init (if is_null nanometres then 0 else channels) (fun band -> !@(nanometres +@ band));
    metadata = List.init (Convert.get_int given D.metadata_count) entry }

let to_array3 kind image =
  let { width; height; channels; layout; _ } = describe image in
  let values = Bigarray.genarray_of_array1 (Transfer.to_bigarray kind image) in
  if Transfer.count values <> width * height * channels then
    Error.fail `Argument "to_array3: the image's elements are not bytes; use their own kind";
  match layout with
  | `Bip -> Bigarray.reshape_3 values height width channels
  | `Bil -> Bigarray.reshape_3 values height channels width
  | `Bsq -> Bigarray.reshape_3 values channels height width
