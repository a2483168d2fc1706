-- | Hyperspectral cubes on the GPU, shared between processes without a copy.
--
-- The first call opens @libcuvis_cuda.so.1@. Any function may be called from any thread. Link with
-- @-threaded@, or a call that waits holds up the other threads.
module CuvisCuda
  ( -- * Errors
    CuvisError (..),
    ErrorKind (..),

    -- * Lifetimes
    Resource (..),
    scoped,

    -- * By topic
    module CuvisCuda.Device,
    module CuvisCuda.Buffer,
    module CuvisCuda.Image,
    module CuvisCuda.Sharing,
    module CuvisCuda.Channel,
    module CuvisCuda.Peer,
    module CuvisCuda.Module,
  )
where

import CuvisCuda.Buffer
import CuvisCuda.Channel
import CuvisCuda.Device
import CuvisCuda.Image
import CuvisCuda.Internal.Owner (Resource (..), scoped)
import CuvisCuda.Internal.Types (CuvisError (..), ErrorKind (..))
import CuvisCuda.Module
import CuvisCuda.Peer
import CuvisCuda.Sharing
