open Ctypes

type t = { name : string; handle : Handle.t }
type policy = [ `Latest | `Every ]

type frame_info = {
  sequence : int;
  missed : int;
  timestamp_ns : int64;
  published_ns : int64;
  user_data : string;
}

let create ?(policy = `Latest) ?quota ?(spin = false) ?(read_only = true) ?device ?timeout name =
  let module O = C.Subscriber_options in
  let options = Convert.sized O.t in
  setf options O.flags
    Convert.(
      flag spin C.subscribe_spin
      lor flag (not read_only) C.subscribe_writable
      lor flag (device <> None) C.subscribe_device_set);
  setf options O.policy (match policy with `Latest -> C.policy_latest | `Every -> C.policy_every);
  let checked_quota = Convert.within "the quota" ~min:2 ~max:Convert.largest_int in
  Option.iter (fun frames -> setf options O.quota (checked_quota frames)) quota;
  Option.iter (fun device -> setf options O.device (Device.code device)) device;
  setf options O.timeout_ms (Int64.of_int (Convert.milliseconds timeout));
  let create = C.subscriber_create (Convert.text name) (Convert.pointer options) in
  { name; handle = Handle.acquire C.subscriber_free create }

let free subscriber = Handle.free subscriber.handle
let use subscriber f = Handle.scoped subscriber.handle (fun () -> f subscriber)

(* Signal handlers, and so Sys.Break, run between two slices of a wait. *)
let slice_ms = 50.

let receive ?(timeout = infinity) subscriber =
  if not (timeout >= 0.) then
    Error.fail `Argument "receive: the timeout is %g s, and must be at least 0" timeout;
  Handle.use subscriber.handle @@ fun number ->
  let rec wait ~first left_ms =
    let slice = Float.to_int (Float.ceil (Float.min slice_ms left_ms)) in
    match Memory.acquire (C.subscriber_receive number slice) with
    | frame -> Some frame
    | exception Error.Error (`Closed, _) -> None
    | exception Error.Error (`Handle, _) when not first -> None (* freed between two slices *)
    | exception Error.Error (`Timeout, _) ->
      if left_ms > slice_ms then wait ~first:false (left_ms -. slice_ms)
      else Error.fail `Timeout "receive: channel %S gave no frame in %g s" subscriber.name timeout
  in
  wait ~first:true (1000. *. timeout)

let rec iter f subscriber =
  match receive subscriber with
  | None -> ()
  | Some frame -> Memory.use frame f; iter f subscriber

let frame_info frame =
  Memory.with_pinned frame @@ fun number ->
  let module F = C.Frame_info in
  let info = Convert.(filled (sized F.t)) (C.frame_get_info number) in
  { sequence = Convert.get_int info F.sequence;
    missed = Convert.get_int info F.missed;
    timestamp_ns = getf info F.timestamp_ns;
    published_ns = getf info F.published_ns;
    user_data = string_from_ptr (getf info F.user_data) ~length:(Convert.get_int info F.user_size) }
