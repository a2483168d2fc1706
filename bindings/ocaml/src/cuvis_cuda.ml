type error = Error.kind

exception Error = Error.Error

module Device = Device

module Memory = struct
  include Memory
  include Transfer
end

module Image = Image
module Export = Export
module Subscriber = Subscriber
