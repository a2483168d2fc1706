-- | Memory on a device. Sizes and offsets are in bytes, and a transfer has ended when it returns.
module CuvisCuda.Buffer
  ( Buffer,
    bufferSize,
    bufferDevice,
    allocate,
    allocateFrom,
    upload,
    download,
    copyBuffer,
    withDevicePtr,
  )
where

import Control.Monad (when)
import CuvisCuda.Internal.Buffer
import qualified CuvisCuda.Internal.Calls as C
import CuvisCuda.Internal.Constants
import CuvisCuda.Internal.Marshal
import CuvisCuda.Internal.Results (check)
import CuvisCuda.Internal.Types (Device)
import Data.ByteString (ByteString)
import Data.ByteString.Internal (create)
import Data.ByteString.Unsafe (unsafeUseAsCStringLen)
import Foreign (Ptr, castPtr)

bufferSize :: Buffer -> Int
bufferSize = size

bufferDevice :: Buffer -> Device
bufferDevice = device

-- | Allocates at least 1 byte. The contents are undefined.
allocate :: Device -> Int -> IO Buffer
allocate place bytes = do
  code <- deviceCode place
  count <- positive "the buffer's size" bytes
  newBuffer (C.memAlloc code count autoBackend)

-- | Allocates a buffer that holds a copy of the bytes.
allocateFrom :: Device -> ByteString -> IO Buffer
allocateFrom place bytes = unsafeUseAsCStringLen bytes $ \(start, given) -> do
  code <- deviceCode place
  count <- positive "the buffer's size" given
  newBuffer (C.memAllocFrom code start count autoBackend)

-- | Writes bytes at an offset.
upload :: Buffer -> Int -> ByteString -> IO ()
upload buffer offset bytes = unsafeUseAsCStringLen bytes $ \(start, count) -> do
  at <- narrow "the offset" offset
  withBuffer buffer $ \handle -> check (C.memUpload handle at start (fromIntegral count))

-- | Gives a copy of the whole buffer.
download :: Buffer -> IO ByteString
download buffer = withBuffer buffer $ \handle -> create (size buffer) $ \start ->
  check (C.memDownload handle 0 start (fromIntegral (size buffer)))

-- | @copyBuffer target source@ copies between buffers of one size, on any two devices.
copyBuffer :: Buffer -> Buffer -> IO ()
copyBuffer target source = do
  when (size target /= size source) . refuse $
    "copyBuffer: the target is " ++ show target ++ ", but the source " ++ show source
  withBuffer target $ \to -> withBuffer source $ \from ->
    check (C.memCopy to 0 from 0 (fromIntegral (size source)))

-- | Lends the buffer's address, which only on 'CuvisCuda.Host' is a host pointer. It is valid until
-- the action ends, even if the buffer is freed meanwhile. Kernels launched by then may go on
-- using it.
withDevicePtr :: Buffer -> (Ptr a -> IO b) -> IO b
withDevicePtr buffer use = withPinned buffer $ \_ -> use (castPtr (address buffer))
