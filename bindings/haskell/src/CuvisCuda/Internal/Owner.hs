{-# LANGUAGE MagicHash #-}
{-# LANGUAGE TupleSections #-}
{-# LANGUAGE UnboxedTuples #-}

-- | Ownership of the library's handles.
module CuvisCuda.Internal.Owner
  ( Resource (..),
    Owner,
    acquire,
    acquireWith,
    withHandle,
    scoped,
    interruptibly,
  )
where

import Control.Concurrent (forkIO, newEmptyMVar, putMVar, takeMVar)
import Control.Exception
import Control.Monad (unless, void)
import CuvisCuda.Internal.Calls (Call, Handle)
import CuvisCuda.Internal.Results (check, output)
import CuvisCuda.Internal.Types (CuvisError)
import Data.IORef (atomicModifyIORef', mkWeakIORef, newIORef, readIORef)
import Foreign (Ptr, with)
import GHC.Exts (touch#)
import GHC.IO (IO (..))
import GHC.IORef (IORef (..))
import GHC.STRef (STRef (..))

-- | Something that the library holds until 'free', or else until it is garbage collected.
class Resource a where
  -- | Freeing it again does nothing. Any other use afterwards throws 'CuvisCuda.BadHandle'.
  free :: a -> IO ()

-- | A handle, which is 0 once freed, and the function that frees it.
data Owner = Owner (IORef Handle) (Ptr Handle -> Call)

instance Resource Owner where
  free (Owner cell release) = mask_ $ do
    number <- atomicModifyIORef' cell (0,)
    unless (number == 0) $ with number (check . release)

acquire :: (Ptr Handle -> Call) -> (Ptr Handle -> Call) -> IO Owner
acquire release create = mask_ $ do
  cell <- newIORef =<< output create
  let owner = Owner cell release
  -- Not a C finalizer, which would stop every thread while a free waits for the GPU.
  _ <- mkWeakIORef cell (quietly (free owner))
  pure owner

-- | Acquires a handle, and reads from it before any other thread can free it.
acquireWith :: (Ptr Handle -> Call) -> (Ptr Handle -> Call) -> (Handle -> IO a) -> IO (Owner, a)
acquireWith release create inspect =
  bracketOnError (acquire release create) free $ \owner -> (,) owner <$> withHandle owner inspect

-- | Holds the finalizer off. An explicit free meanwhile is safe: the library checks every handle.
withHandle :: Owner -> (Handle -> IO a) -> IO a
withHandle (Owner cell@(IORef (STRef key)) _) use =
  (readIORef cell >>= use) `finally` IO (\s -> (# touch# key s, () #))

-- | Frees the resource when the action ends, however it does.
scoped :: Resource r => IO r -> (r -> IO a) -> IO a
scoped create = bracket create free

-- | No exception reaches a thread in a foreign call, so a long one runs on another thread, and its
-- result is freed if the caller has left. It must not use memory that the caller could release.
interruptibly :: Resource r => IO r -> IO r
interruptibly create = mask_ $ do
  done <- newEmptyMVar
  _ <- forkIO (try create >>= putMVar done)
  let outcome = takeMVar done
      abandon = forkIO (outcome >>= quietly . mapM_ free)
  (outcome `onException` abandon) >>= either rethrow pure
  where
    rethrow :: SomeException -> IO a
    rethrow = throwIO

-- For a free that no caller waits for.
quietly :: IO () -> IO ()
quietly action = void (try action :: IO (Either CuvisError ()))
