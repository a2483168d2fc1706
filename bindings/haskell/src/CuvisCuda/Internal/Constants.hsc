-- | The header's constants.
module CuvisCuda.Internal.Constants where

import CuvisCuda.Internal.Marshal
import CuvisCuda.Internal.Types
import Foreign.C (CInt)

#include <cuvis_cuda.h>

payloadSize, descriptorSize :: Int
payloadSize = #{const CUVIS_CUDA_IPC_PAYLOAD_SIZE}
descriptorSize = #{size CUVIS_CUDA_IPC_DESCRIPTOR}

autoBackend :: CInt
autoBackend = #{const CUVIS_CUDA_IPC_BACKEND_AUTO}

deviceCode :: Device -> IO CInt
deviceCode Host = pure (#{const CUVIS_CUDA_DEVICE_HOST})
deviceCode (Gpu number)
  | number < 0 = refuse ("there is no GPU " ++ show number ++ "; GPUs are numbered from 0")
  | otherwise = narrow "the GPU's number" number

deviceOf :: CInt -> Device
deviceOf (#{const CUVIS_CUDA_DEVICE_HOST}) = Host
deviceOf number = Gpu (fromIntegral number)

formatCode :: Format -> CInt
formatCode UInt8 = #{const CUVIS_CUDA_FORMAT_UINT8}
formatCode UInt16 = #{const CUVIS_CUDA_FORMAT_UINT16}
formatCode UInt32 = #{const CUVIS_CUDA_FORMAT_UINT32}
formatCode Float32 = #{const CUVIS_CUDA_FORMAT_FLOAT32}
formatCode Int16 = #{const CUVIS_CUDA_FORMAT_INT16}
formatCode Int32 = #{const CUVIS_CUDA_FORMAT_INT32}
formatCode Float64 = #{const CUVIS_CUDA_FORMAT_FLOAT64}
formatCode Float16 = #{const CUVIS_CUDA_FORMAT_FLOAT16}

layoutCode :: Layout -> CInt
layoutCode Bip = #{const CUVIS_CUDA_LAYOUT_BIP}
layoutCode Bil = #{const CUVIS_CUDA_LAYOUT_BIL}
layoutCode Bsq = #{const CUVIS_CUDA_LAYOUT_BSQ}

peerAttributeCode :: PeerAttribute -> CInt
peerAttributeCode PerformanceRank = #{const CUVIS_CUDA_PEER_PERFORMANCE_RANK}
peerAttributeCode AccessSupported = #{const CUVIS_CUDA_PEER_ACCESS_SUPPORTED}
peerAttributeCode NativeAtomicSupported = #{const CUVIS_CUDA_PEER_NATIVE_ATOMIC_SUPPORTED}
peerAttributeCode CudaArrayAccessSupported = #{const CUVIS_CUDA_PEER_CUDA_ARRAY_ACCESS_SUPPORTED}

errorKindOf :: CInt -> ErrorKind
errorKindOf code = case code of
  #{const CUVIS_CUDA_ERROR_ARGUMENT} -> BadArgument
  #{const CUVIS_CUDA_ERROR_HANDLE} -> BadHandle
  #{const CUVIS_CUDA_ERROR_NOT_FOUND} -> NotFound
  #{const CUVIS_CUDA_ERROR_NOT_AVAILABLE} -> NotAvailable
  #{const CUVIS_CUDA_ERROR_OUT_OF_MEMORY} -> OutOfMemory
  #{const CUVIS_CUDA_ERROR_DRIVER} -> DriverFailure
  #{const CUVIS_CUDA_ERROR_SYSTEM} -> SystemFailure
  #{const CUVIS_CUDA_ERROR_FILE_NOT_FOUND} -> FileNotFound
  #{const CUVIS_CUDA_ERROR_DAMAGED} -> Damaged
  #{const CUVIS_CUDA_ERROR_UNSUPPORTED} -> Unsupported
  #{const CUVIS_CUDA_ERROR_LIMIT} -> Limit
  #{const CUVIS_CUDA_ERROR_CANCELLED} -> Cancelled
  #{const CUVIS_CUDA_ERROR_TIMEOUT} -> Timeout
  #{const CUVIS_CUDA_ERROR_ENDED} -> Ended
  #{const CUVIS_CUDA_ERROR_UNREACHABLE} -> Unreachable
  #{const CUVIS_CUDA_ERROR_PERMISSION} -> Permission
  #{const CUVIS_CUDA_ERROR_COMPILE} -> CompileFailure
  #{const CUVIS_CUDA_ERROR_INTERNAL} -> InternalFailure
  #{const CUVIS_CUDA_ERROR_CLOSED} -> Closed
  #{const CUVIS_CUDA_ERROR_IN_USE} -> InUse
  _ -> OtherKind (fromIntegral code)
