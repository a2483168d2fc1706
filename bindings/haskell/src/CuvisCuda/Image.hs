-- | Images: buffers that carry a description.
module CuvisCuda.Image
  ( loadCube,
    withCube,
    describe,
    Description (..),
    Format (..),
    Layout (..),
  )
where

import CuvisCuda.Internal.Buffer (Buffer, newBuffer, withPinned)
import qualified CuvisCuda.Internal.Calls as C
import CuvisCuda.Internal.Constants (deviceCode)
import CuvisCuda.Internal.Marshal
import CuvisCuda.Internal.Owner
import CuvisCuda.Internal.Results (readDescription)
import CuvisCuda.Internal.Types
import Foreign (nullPtr)

-- | Loads an ENVI file, named by its header or its data, as 'Bip' in the file's element type.
loadCube :: Device -> FilePath -> IO Buffer
loadCube device path = interruptibly . withPath path $ \file -> do
  code <- deviceCode device
  scoped (acquire C.measurementFree (C.measurementLoad file code nullPtr)) $ \measurement ->
    withHandle measurement $ \handle -> withText "cube" (newBuffer . C.measurementGetImage handle)

withCube :: Device -> FilePath -> (Buffer -> IO a) -> IO a
withCube device = scoped . loadCube device

-- | Throws for a buffer of plain bytes.
describe :: Buffer -> IO Description
describe buffer = withPinned buffer (readDescription . C.imageGetDescription)
