-- | The inside of a buffer.
module CuvisCuda.Internal.Buffer (Buffer (..), newBuffer, withBuffer, withPinned) where

import qualified CuvisCuda.Internal.Calls as C
import CuvisCuda.Internal.Owner
import CuvisCuda.Internal.Results (readView)
import CuvisCuda.Internal.Types (Device)
import Foreign (Ptr)

-- | A reference to memory on a device: a cube, an import, a frame, a global or plain bytes.
data Buffer = Buffer {owner :: Owner, address :: Ptr (), size :: Int, device :: Device}

instance Resource Buffer where
  free = free . owner

instance Show Buffer where
  show buffer = "<" ++ show (size buffer) ++ " bytes on " ++ show (device buffer) ++ ">"

newBuffer :: (Ptr C.Handle -> C.Call) -> IO Buffer
newBuffer create = do
  (made, (start, bytes, place)) <- acquireWith C.memFree create (readView . C.memGetView)
  pure (Buffer made start bytes place)

withBuffer :: Buffer -> (C.Handle -> IO a) -> IO a
withBuffer = withHandle . owner

-- | Lends a second handle, so that pointers into the buffer outlast even an explicit free.
withPinned :: Buffer -> (C.Handle -> IO a) -> IO a
withPinned buffer use =
  scoped (withBuffer buffer (acquire C.memFree . C.memCopyHandle)) (`withHandle` use)
