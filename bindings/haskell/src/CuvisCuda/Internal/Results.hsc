{-# LANGUAGE TypeApplications #-}

-- | Reads what the library gives back, at the header's offsets.
module CuvisCuda.Internal.Results
  ( check,
    output,
    withSized,
    readView,
    readLiveBytes,
    readDescription,
    readFrameInfo,
    readJitResult,
    readFunctionAttributes,
  )
where

import Control.Exception (bracket, throwIO)
import Control.Monad (forM, unless)
import CuvisCuda.Internal.Calls (Call, Struct)
import CuvisCuda.Internal.Constants
import CuvisCuda.Internal.Marshal
import CuvisCuda.Internal.Types
import qualified Data.ByteString as Bytes
import Data.List (find)
import Foreign
import Foreign.C (CInt)

#include "checked_call.h"

-- | Makes a call, and throws its failure.
check :: Call -> IO ()
check call = bracket call free $ \p -> unless (p == nullPtr) $ do
  kind <- errorKindOf <$> #{peek struct failure, kind} p
  throwIO . CuvisError kind =<< peekText =<< #{peek struct failure, message} p

output :: Storable a => (Ptr a -> Call) -> IO a
output call = alloca $ \p -> check (call p) >> peek p

-- | A struct of zeros that begins with its size.
withSized :: Int -> (Struct -> IO a) -> IO a
withSized size use = allocaBytes size $ \p -> do
  fillBytes p 0 size
  poke @Word64 (castPtr p) (fromIntegral size)
  use p

result :: Int -> (Struct -> IO a) -> (Struct -> Call) -> IO a
result size parse call = withSized size $ \p -> check (call p) >> parse p

uint64 :: IO Word64 -> IO Int
uint64 = fmap fromIntegral

int32 :: IO Int32 -> IO Int
int32 = fmap fromIntegral

decode :: (Bounded a, Enum a) => String -> (a -> CInt) -> CInt -> IO a
decode name codeOf code = maybe unknown pure (find ((== code) . codeOf) [minBound ..])
  where
    unknown = throwIO . CuvisError Unsupported $
      "the image's " ++ name ++ " " ++ show code ++ " is newer than this binding; update it"

readView :: (Struct -> Call) -> IO (Ptr a, Int, Device)
readView call = allocaBytes #{size CUVIS_CUDA_MEM_VIEW} $ \p -> do
  check (call p)
  (,,)
    <$> #{peek CUVIS_CUDA_MEM_VIEW, device_ptr} p
    <*> uint64 (#{peek CUVIS_CUDA_MEM_VIEW, size} p)
    <*> (deviceOf <$> #{peek CUVIS_CUDA_MEM_VIEW, device_ordinal} p)

readLiveBytes :: (Struct -> Call) -> IO Int
readLiveBytes = result #{size cuvis_cuda_mem_counters_t} $
  uint64 . #{peek cuvis_cuda_mem_counters_t, live_bytes}

readDescription :: (Struct -> Call) -> IO Description
readDescription = result #{size cuvis_cuda_image_description_t} $ \p -> do
  bands <- uint64 (#{peek cuvis_cuda_image_description_t, channels} p)
  nanometres <- #{peek cuvis_cuda_image_description_t, wavelengths} p
  entries <- #{peek cuvis_cuda_image_description_t, metadata} p
  count <- uint64 (#{peek cuvis_cuda_image_description_t, metadata_count} p)
  Description
    <$> uint64 (#{peek cuvis_cuda_image_description_t, width} p)
    <*> uint64 (#{peek cuvis_cuda_image_description_t, height} p)
    <*> pure bands
    <*> (decode "format" formatCode =<< #{peek cuvis_cuda_image_description_t, format} p)
    <*> (decode "layout" layoutCode =<< #{peek cuvis_cuda_image_description_t, layout} p)
    <*> peekArray (if nanometres == nullPtr then 0 else bands) nanometres
    <*> forM [0 .. count - 1] (readEntry . plusPtr entries . (* #{size cuvis_cuda_metadata_t}))
  where
    readEntry p =
      (,)
        <$> (peekText =<< #{peek cuvis_cuda_metadata_t, key} p)
        <*> (peekText =<< #{peek cuvis_cuda_metadata_t, value} p)

readFrameInfo :: (Struct -> Call) -> IO FrameInfo
readFrameInfo = result #{size cuvis_cuda_frame_info_t} $ \p -> do
  start <- #{peek cuvis_cuda_frame_info_t, user_data} p
  size <- uint64 (#{peek cuvis_cuda_frame_info_t, user_size} p)
  FrameInfo
    <$> #{peek cuvis_cuda_frame_info_t, sequence} p
    <*> #{peek cuvis_cuda_frame_info_t, missed} p
    <*> #{peek cuvis_cuda_frame_info_t, timestamp_ns} p
    <*> #{peek cuvis_cuda_frame_info_t, published_ns} p
    <*> Bytes.packCStringLen (start, size)

readJitResult :: (Struct -> Call) -> IO JitResult
readJitResult = result #{size cuvis_cuda_module_info_t} $ \p ->
  JitResult
    <$> #{peek cuvis_cuda_module_info_t, compile_ms} p
    <*> (peekText =<< #{peek cuvis_cuda_module_info_t, info_log} p)

readFunctionAttributes :: (Struct -> Call) -> IO FunctionAttributes
readFunctionAttributes = result #{size cuvis_cuda_function_attributes_t} $ \p ->
  FunctionAttributes
    <$> uint64 (#{peek cuvis_cuda_function_attributes_t, shared_bytes} p)
    <*> uint64 (#{peek cuvis_cuda_function_attributes_t, constant_bytes} p)
    <*> uint64 (#{peek cuvis_cuda_function_attributes_t, local_bytes} p)
    <*> int32 (#{peek cuvis_cuda_function_attributes_t, max_threads_per_block} p)
    <*> int32 (#{peek cuvis_cuda_function_attributes_t, registers} p)
    <*> int32 (#{peek cuvis_cuda_function_attributes_t, ptx_version} p)
    <*> int32 (#{peek cuvis_cuda_function_attributes_t, binary_version} p)
