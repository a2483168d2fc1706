-- | Receiving frames from a live channel.
module CuvisCuda.Channel
  ( Subscriber,
    SubscriberOptions (..),
    Policy (..),
    defaultSubscriberOptions,
    subscribe,
    withSubscriber,
    receive,
    receiveWithin,
    withFrame,
    forFrames,
    FrameInfo (..),
    frameInfo,
  )
where

import Control.Exception (allowInterrupt, bracket, mask_, throwIO, try)
import Control.Monad (when)
import CuvisCuda.Internal.Buffer (Buffer, newBuffer, withPinned)
import qualified CuvisCuda.Internal.Calls as C
import CuvisCuda.Internal.Marshal
import CuvisCuda.Internal.Options (withSubscriberOptions)
import CuvisCuda.Internal.Owner
import CuvisCuda.Internal.Results (readFrameInfo)
import CuvisCuda.Internal.Types
import CuvisCuda.Sharing (defaultOpenOptions)
import Data.Maybe (isJust)
import GHC.Clock (getMonotonicTime)

-- | A reading end of a channel. Freeing it ends a 'receive' on another thread with 'Nothing'.
data Subscriber = Subscriber String Owner

instance Resource Subscriber where
  free (Subscriber _ owner) = free owner

defaultSubscriberOptions :: SubscriberOptions
defaultSubscriberOptions =
  SubscriberOptions
    { policy = Latest,
      quota = Nothing,
      spin = False,
      mapping = defaultOpenOptions {readOnly = True}
    }

-- | Subscribes to a channel by name. Its publisher may come later.
subscribe :: SubscriberOptions -> String -> IO Subscriber
subscribe options name = interruptibly . withText name $ \text ->
  Subscriber name
    <$> withSubscriberOptions options (acquire C.subscriberFree . C.subscriberCreate text)

withSubscriber :: SubscriberOptions -> String -> (Subscriber -> IO a) -> IO a
withSubscriber options = scoped . subscribe options

-- | Waits for the next frame, or gives 'Nothing' once the channel has ended. A frame counts against
-- the 'quota' until it is freed, and the garbage collector is too late for that.
receive :: Subscriber -> IO (Maybe Buffer)
receive = receiveWithin maxBound

-- | Throws 'Timeout' after some milliseconds. Unlike @timeout@, it never drops a frame.
receiveWithin :: Int -> Subscriber -> IO (Maybe Buffer)
receiveWithin limit (Subscriber name owner) = withHandle owner $ \handle -> mask_ $ do
  when (limit < 0) $ refuse ("receiveWithin: the timeout is " ++ show limit ++ " ms, below 0")
  start <- getMonotonicTime
  let wait isFirst left = do
        allowInterrupt
        outcome <- try (newBuffer (C.subscriberReceive handle (fromIntegral (min sliceMs left))))
        case outcome of
          Right frame -> pure (Just frame)
          Left failure -> case errorKind failure of
            Closed -> pure Nothing
            BadHandle | not isFirst -> pure Nothing -- freed between two slices
            Timeout -> do
              spent <- (\now -> floor (1000 * (now - start))) <$> getMonotonicTime
              if spent < limit then wait False (limit - spent) else throwIO timedOut
            _ -> throwIO failure
  wait True limit
  where
    -- An asynchronous exception is delivered between two slices.
    sliceMs = 50
    timedOut =
      CuvisError Timeout $
        "receiveWithin: channel " ++ show name ++ " gave no frame in " ++ show limit ++ " ms"

-- | Runs an action on the next frame and frees it, or gives 'Nothing' once the channel has ended.
withFrame :: Subscriber -> (Buffer -> IO a) -> IO (Maybe a)
withFrame subscriber = bracket (receive subscriber) (mapM_ free) . traverse

-- | Runs 'withFrame' until the channel ends.
forFrames :: Subscriber -> (Buffer -> IO a) -> IO ()
forFrames subscriber use = do
  outcome <- withFrame subscriber use
  when (isJust outcome) (forFrames subscriber use)

-- | Throws for a buffer that is no frame.
frameInfo :: Buffer -> IO FrameInfo
frameInfo frame = withPinned frame (readFrameInfo . C.frameGetInfo)
