module PeerTest (tests) where

import Control.Exception (bracket_)
import CuvisCuda
import Foreign (FunPtr, Ptr)
import Foreign.C (CInt (..))
import Support
import System.Environment (setEnv, unsetEnv)
import Test.HUnit

type Access = CInt -> Ptr () -> IO CInt

foreign import ccall "dynamic" callAccess :: FunPtr Access -> Access

-- | Asks the simulated driver whether a kernel on that GPU could touch the buffer.
reaches :: CInt -> Buffer -> IO Bool
reaches number buffer = do
  access <- callAccess <$> control "simulated_cuda_access"
  (/= 0) <$> withDevicePtr buffer (access number)

first, second :: Device
first = Gpu 0
second = Gpu 1

tests :: [Test]
tests =
  [ it "two GPUs are peers, and no device is its own or the host's" $ do
      gpuCount `gives` 2
      mapM (canAccessPeer first) [second, first, Host] `gives` [True, False, False]
      mapM (peerAttribute first second) [minBound ..] `gives` [0, 1, 1, 1],
    it "access has one direction, and ends with the outermost scope" $
      scoped (allocate second 8) $ \far -> scoped (allocate first 8) $ \near -> do
        reaches 0 far `gives` False
        withPeerAccess first second $ do
          withPeerAccess first second (reaches 1 near) `gives` False
          reaches 0 far `gives` True
        reaches 0 far `gives` False,
    it "an export opens onto a peer" . scoped loadSample $ \cube -> withExport cube $ \shared -> do
      bytes <- payload shared
      withPayload defaultOpenOptions {onto = Just second} bytes $ \mapped -> do
        bufferDevice mapped @?= second
        download mapped `gives` sampleBytes,
    it "devices that are no peers are an exception, which leaves no access behind" $ do
      fails NotAvailable "host device" (enablePeer first Host)
      fails BadArgument "its own peer" (peerAttribute first first AccessSupported)
      bracket_ (setEnv "SIMULATED_CUDA_NO_PEERS" "1") (unsetEnv "SIMULATED_CUDA_NO_PEERS") $
        fails NotAvailable "device 0 cannot reach" (enablePeer first second)
      scoped (allocate second 8) $ \far -> do
        withPeerAccess first second (reaches 0 far) `gives` True
        reaches 0 far `gives` False
  ]
