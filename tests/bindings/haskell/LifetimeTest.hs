module LifetimeTest (tests) where

import Control.Concurrent (threadDelay)
import Control.Exception (ErrorCall (..), throwIO, try)
import Control.Monad (replicateM, replicateM_)
import CuvisCuda
import qualified Data.ByteString as Bytes
import GHC.Stack (HasCallStack)
import Support
import System.Mem (performGC)
import Test.HUnit

live :: IO Int
live = testDevice >>= liveBytes

somethingIsLive :: HasCallStack => Assertion
somethingIsLive = ((> 0) <$> live) `gives` True

collected :: HasCallStack => Assertion
collected = eventually (performGC >> (== 0) <$> live)

tests :: [Test]
tests =
  [ it "a second free does nothing, and any other use is an exception" $ do
      cube <- loadSample
      shared <- export cube
      replicateM_ 2 (free cube >> free shared)
      live `gives` 0
      fails BadHandle "after a free" (download cube)
      fails BadHandle "after a free" (describe cube)
      fails BadHandle "after a free" (withDevicePtr cube pure)
      fails BadHandle "after a free" (export cube)
      fails BadHandle "after a free" (payload shared),
    it "threads may free one buffer at once" . replicateM_ 100 $ do
      buffer <- testDevice >>= (`allocate` 1)
      replicateM 4 (background (free buffer)) >>= sequence_
      live `gives` 0,
    it "a scope frees on an exception" $ do
      outcome <- try . scoped loadSample $ \cube -> withExport cube $ \_ ->
        somethingIsLive >> throwIO (ErrorCall "stop")
      outcome @?= (Left (ErrorCall "stop") :: Either ErrorCall ())
      live `gives` 0,
    it "finalizers free a cube, its export and its import" $ do
      shared <- loadSample >>= export
      opened <- payload shared >>= openPayload defaultOpenOptions
      somethingIsLive
      download opened `gives` sampleBytes
      _ <- payload shared
      collected,
    it "a lent pointer outlasts the garbage collector" $ do
      cube <- loadSample
      withDevicePtr cube $ \_ -> replicateM_ 5 (performGC >> threadDelay 10000) >> somethingIsLive
      collected,
    it "a lent pointer outlasts a free" $ do
      buffer <- allocateFrom Host "kept"
      withDevicePtr buffer $ \start -> do
        free buffer
        scoped (allocateFrom Host "lost") $ \_ -> Bytes.packCStringLen (start, 4) `gives` "kept"
      liveBytes Host `gives` 0
  ]
