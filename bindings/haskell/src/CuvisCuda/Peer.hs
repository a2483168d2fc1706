-- | Letting kernels on one GPU reach the memory of another. Each function takes the GPU that
-- reaches, and then the one that is reached.
module CuvisCuda.Peer
  ( canAccessPeer,
    enablePeer,
    disablePeer,
    withPeerAccess,
    PeerAttribute (..),
    peerAttribute,
  )
where

import Control.Concurrent (MVar, modifyMVarMasked_, newMVar)
import Control.Exception (bracket_, uninterruptibleMask_)
import Control.Monad (join, unless)
import qualified CuvisCuda.Internal.Calls as C
import CuvisCuda.Internal.Constants
import CuvisCuda.Internal.Results (check, output)
import CuvisCuda.Internal.Types
import Data.List (delete)
import Foreign.C (CInt)
import System.IO.Unsafe (unsafePerformIO)

-- | 'False' for a device and itself, and for 'Host'.
canAccessPeer :: Device -> Device -> IO Bool
canAccessPeer device peer = (/= 0) <$> between device peer (\a b -> output (C.peerCanAccess a b))

-- | Covers present and future buffers, in one direction, until a matching 'disablePeer'.
enablePeer :: Device -> Device -> IO ()
enablePeer device peer = modifyMVarMasked_ enabled $ \links -> do
  between device peer (\a b -> check (C.peerEnable a b))
  pure ((device, peer) : links)

-- | Undoes one 'enablePeer'. The last one waits for the GPU's work, and ends the access.
disablePeer :: Device -> Device -> IO ()
disablePeer device peer = uninterruptibleMask_ . modifyMVarMasked_ enabled $ \links -> do
  let others = delete (device, peer) links
  unless ((device, peer) `elem` others) $ between device peer (\a b -> check (C.peerDisable a b))
  pure others

-- | Scopes may nest, and overlap between threads.
withPeerAccess :: Device -> Device -> IO a -> IO a
withPeerAccess device peer = bracket_ (enablePeer device peer) (disablePeer device peer)

-- | A rank, or 1 for yes and 0 for no.
peerAttribute :: Device -> Device -> PeerAttribute -> IO Int
peerAttribute device peer attribute = between device peer $ \a b ->
  fromIntegral <$> output (C.peerGetAttribute a b (peerAttributeCode attribute))

between :: Device -> Device -> (CInt -> CInt -> IO a) -> IO a
between device peer use = join (use <$> deviceCode device <*> deviceCode peer)

-- An entry for each enablePeer. The library does not count, so an inner scope would end an outer's
-- access under its kernels.
enabled :: MVar [(Device, Device)]
enabled = unsafePerformIO (newMVar [])
{-# NOINLINE enabled #-}
