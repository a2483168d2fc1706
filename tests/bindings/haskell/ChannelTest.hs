module ChannelTest (tests) where

import Control.Concurrent (threadDelay)
import Control.Exception (AsyncException (UserInterrupt), try)
import Control.Monad (forM_, replicateM, replicateM_, (>=>))
import CuvisCuda
import Data.ByteString (ByteString)
import qualified Data.ByteString as Bytes
import Data.IORef (modifyIORef, newIORef, readIORef)
import Data.Maybe (isNothing)
import GHC.Clock (getMonotonicTimeNSec)
import Support
import System.IO (hGetLine)
import System.Posix (raiseSignal, sigINT)
import System.Timeout (timeout)
import Test.HUnit

every :: SubscriberOptions
every = defaultSubscriberOptions {policy = Every}

pixels :: Int -> ByteString
pixels number = Bytes.pack (map fromIntegral [number .. number + 23])

withChannel :: SubscriberOptions -> Int -> (Child -> Subscriber -> IO a) -> IO a
withChannel options count use = channelName >>= \name ->
  withPublisher name count (withSubscriber options name . use)

withSilence :: (Subscriber -> IO a) -> IO a
withSilence = withChannel every 0 . const

next :: Subscriber -> IO Buffer
next subscriber = receive subscriber >>= maybe (assertFailure "the channel has ended") pure

tests :: [Test]
tests =
  [ it "every frame arrives in order until the channel closes, asleep or spinning" $
      forM_ [every, every {spin = True}] $ \how -> withChannel how 30 $ \publisher subscriber -> do
        finish publisher
        seen <- newIORef []
        forFrames subscriber (download >=> modifyIORef seen . (:))
        readIORef seen `gives` map pixels [30, 29 .. 1]
        withFrame subscriber download `gives` Nothing,
    it "the latest frame comes with its description, its times and the user's bytes" $ do
      started <- getMonotonicTimeNSec
      withChannel defaultSubscriberOptions 7 $ \publisher subscriber -> do
        hGetLine (childOutput publisher) `gives` "published"
        scoped (next subscriber) $ \frame -> do
          describe frame `gives` Description 4 3 2 UInt8 Bsq [] []
          info <- frameInfo frame
          now <- getMonotonicTimeNSec
          info {publishedNs = 0} @?= FrameInfo 7 6 7000 0 "frame\0\7"
          assertBool (show info) (started < publishedNs info && publishedNs info < now),
    it "a frame of float16 has its format and its bytes" $ do
      name <- channelName
      withChild "test_binding_publisher" [name, "1", "float16"] $ \_ ->
        withSubscriber every name $ \subscriber -> scoped (next subscriber) $ \frame -> do
          describe frame `gives` Description 4 3 1 Float16 Bsq [] []
          download frame `gives` pixels 1,
    it "a subscriber may come before its publisher" $ do
      name <- channelName
      withSubscriber every name $ \subscriber -> withPublisher name 1 $ \_ ->
        withFrame subscriber download `gives` Just (pixels 1),
    it "held frames fill the quota, and outlive the channel" $ do
      frames <- withChannel every {quota = Just 3} 4 $ \_ subscriber -> do
        held <- replicateM 3 (next subscriber)
        held <$ fails Limit "quota" (receive subscriber)
      mapM download frames `gives` map pixels [1, 2, 3]
      mapM_ free frames,
    it "a receive ends by its timeout, and not before" . withSilence $ \subscriber -> do
      fails Timeout "no frame in 0 ms" (receiveWithin 0 subscriber)
      before <- getMonotonicTimeNSec
      fails Timeout "no frame in 120 ms" (receiveWithin 120 subscriber)
      after <- getMonotonicTimeNSec
      assertBool "it ended early" (after - before >= 120000000),
    it "a receive in a scope answers an asynchronous exception" . withSilence $ \subscriber ->
      timeout 100000 (forFrames subscriber pure) `gives` Nothing,
    it "a receive answers Ctrl-C" . withSilence $ \subscriber -> do
      let interrupt = background (threadDelay 100000 >> raiseSignal sigINT)
      try (interrupt >> forFrames subscriber pure) `gives` Left UserInterrupt,
    it "a free ends a receive on another thread, and a later one is an exception" $
      withSilence $ \subscriber -> do
        waiting <- background (isNothing <$> receive subscriber)
        threadDelay 1000000
        replicateM_ 2 (free subscriber)
        waiting `gives` True
        fails BadHandle "after a free" (receive subscriber),
    it "a bad name, quota, timeout or frame is an exception" $ do
      fails BadArgument "a/b" (subscribe every "a/b")
      fails BadArgument "NUL" (subscribe every "a\0b")
      fails BadArgument "quota is -1" (subscribe every {quota = Just (-1)} "camera")
      fails BadArgument "-1 ms" (withSilence (receiveWithin (-1)))
      fails NotFound "frame" (scoped loadSample frameInfo)
  ]
