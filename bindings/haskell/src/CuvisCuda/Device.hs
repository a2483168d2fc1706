-- | The GPUs and the host device.
module CuvisCuda.Device (Device (..), gpuCount, defaultDevice, liveBytes, synchronize) where

import qualified CuvisCuda.Internal.Calls as C
import CuvisCuda.Internal.Constants (deviceCode)
import CuvisCuda.Internal.Results
import CuvisCuda.Internal.Types
import Foreign (nullPtr)

-- | The GPUs that this process can use; 0 with no usable driver.
gpuCount :: IO Int
gpuCount = fromIntegral <$> output C.deviceGetCount

-- | The first GPU, or 'Host' if there is none.
defaultDevice :: IO Device
defaultDevice = (\count -> if count > 0 then Gpu 0 else Host) <$> gpuCount

-- | Bytes that this process has allocated on a device and that are still held, as rounded there.
liveBytes :: Device -> IO Int
liveBytes device = readLiveBytes . C.memGetCounters =<< deviceCode device

-- | Waits for the kernels that were launched on a device, and throws if one has failed.
synchronize :: Device -> IO ()
synchronize device = deviceCode device >>= \code -> check (C.streamSynchronize code nullPtr)
