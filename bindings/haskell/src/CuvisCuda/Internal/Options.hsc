{-# LANGUAGE TypeApplications #-}

-- | Writes the library's option structs, at the header's offsets.
module CuvisCuda.Internal.Options
  ( withOpenOptions,
    withSubscriberOptions,
    withJitOptions,
    withLaunch,
  )
where

import Control.Monad (when)
import CuvisCuda.Internal.Calls (Struct)
import CuvisCuda.Internal.Constants
import CuvisCuda.Internal.Marshal
import CuvisCuda.Internal.Results (withSized)
import CuvisCuda.Internal.Types
import Data.Foldable (for_)
import Foreign

#include <cuvis_cuda.h>

setFlag :: Ptr Word32 -> Word32 -> IO ()
setFlag flags flag = peek flags >>= poke flags . (.|. flag)

withOpenOptions :: OpenOptions -> (Struct -> IO a) -> IO a
withOpenOptions options use = withSized #{size cuvis_cuda_open_options_t} $ \p -> do
  let set = setFlag (#{ptr cuvis_cuda_open_options_t, flags} p)
  when (readOnly options) $ set #{const CUVIS_CUDA_OPEN_READ_ONLY}
  for_ (onto options) $ \device -> do
    set #{const CUVIS_CUDA_OPEN_DEVICE_SET}
    #{poke cuvis_cuda_open_options_t, device} p =<< deviceCode device
  for_ (answerWithin options) $ \ms ->
    #{poke cuvis_cuda_open_options_t, timeout_ms} p =<< positive @Word32 "answerWithin" ms
  use p

withSubscriberOptions :: SubscriberOptions -> (Struct -> IO a) -> IO a
withSubscriberOptions options use = withSized #{size cuvis_cuda_subscriber_options_t} $ \p -> do
  let set = setFlag (#{ptr cuvis_cuda_subscriber_options_t, flags} p)
  #{poke cuvis_cuda_subscriber_options_t, policy} p (policyCode (policy options))
  for_ (quota options) $ \frames ->
    #{poke cuvis_cuda_subscriber_options_t, quota} p =<< positive @Word32 "quota" frames
  when (spin options) $ set #{const CUVIS_CUDA_SUBSCRIBE_SPIN}
  set $
    if readOnly (mapping options)
      then #{const CUVIS_CUDA_SUBSCRIBE_READ_ONLY}
      else #{const CUVIS_CUDA_SUBSCRIBE_WRITABLE}
  for_ (onto (mapping options)) $ \device -> do
    set #{const CUVIS_CUDA_SUBSCRIBE_DEVICE_SET}
    #{poke cuvis_cuda_subscriber_options_t, device} p =<< deviceCode device
  for_ (answerWithin (mapping options)) $ \ms ->
    #{poke cuvis_cuda_subscriber_options_t, timeout_ms} p =<< positive @Word64 "answerWithin" ms
  use p
  where
    policyCode :: Policy -> Int32
    policyCode Latest = #{const CUVIS_CUDA_POLICY_LATEST}
    policyCode Every = #{const CUVIS_CUDA_POLICY_EVERY}

withJitOptions :: [JitOption] -> (Struct -> IO a) -> IO a
withJitOptions options use = withSized #{size cuvis_cuda_jit_options_t} $ \p -> do
  let set = setFlag (#{ptr cuvis_cuda_jit_options_t, flags} p)
  for_ options $ \option -> case option of
    MaxRegisters n ->
      #{poke cuvis_cuda_jit_options_t, max_registers} p =<< positive @Word32 "MaxRegisters" n
    ThreadsPerBlock n ->
      #{poke cuvis_cuda_jit_options_t, threads_per_block} p =<< positive @Word32 "ThreadsPerBlock" n
    OptimizationLevel n -> do
      set #{const CUVIS_CUDA_JIT_OPTIMIZATION_SET}
      level <- narrow @Word32 "OptimizationLevel" n
      #{poke cuvis_cuda_jit_options_t, optimization_level} p level
    Target n -> #{poke cuvis_cuda_jit_options_t, target} p =<< positive @Word32 "Target" n
    Fallback choice -> #{poke cuvis_cuda_jit_options_t, fallback} p (fallbackCode choice)
    DebugInfo -> set #{const CUVIS_CUDA_JIT_DEBUG_INFO}
    LineInfo -> set #{const CUVIS_CUDA_JIT_LINE_INFO}
    Verbose -> set #{const CUVIS_CUDA_JIT_VERBOSE}
  use p
  where
    fallbackCode :: Fallback -> Int32
    fallbackCode PreferPtx = #{const CUVIS_CUDA_JIT_PREFER_PTX}
    fallbackCode PreferBinary = #{const CUVIS_CUDA_JIT_PREFER_BINARY}

withLaunch :: Launch -> (Struct -> IO a) -> IO a
withLaunch shape use = withSized #{size cuvis_cuda_launch_t} $ \p -> do
  pokeArray (#{ptr cuvis_cuda_launch_t, grid} p) =<< extents "grid" (grid shape)
  pokeArray (#{ptr cuvis_cuda_launch_t, block} p) =<< extents "block" (block shape)
  #{poke cuvis_cuda_launch_t, shared_bytes} p =<< narrow @Word64 "sharedBytes" (sharedBytes shape)
  use p
  where
    extents name (x, y, z) = mapM (positive @Word32 ("an extent of the " ++ name)) [x, y, z]
