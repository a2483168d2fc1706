{-# LANGUAGE CApiFFI #-}

-- | The library's functions. All calls are safe ones, since any may wait for a lock or the GPU.
module CuvisCuda.Internal.Calls where

import Data.Int (Int32)
import Data.Word (Word64)
import Foreign.C (CInt (..), CString)
import Foreign.Ptr (Ptr)

type Handle = Int32

type Struct = Ptr ()

data Failure

-- | Gives null on success; see @cbits/checked_call.h@.
type Call = IO (Ptr Failure)

foreign import capi "calls.h device_get_count"
  deviceGetCount :: Ptr CInt -> Call
foreign import capi "calls.h mem_get_counters"
  memGetCounters :: CInt -> Struct -> Call
foreign import capi "calls.h mem_alloc"
  memAlloc :: CInt -> Word64 -> CInt -> Ptr Handle -> Call
foreign import capi "calls.h mem_alloc_from"
  memAllocFrom :: CInt -> Ptr a -> Word64 -> CInt -> Ptr Handle -> Call
foreign import capi "calls.h mem_copy_handle"
  memCopyHandle :: Handle -> Ptr Handle -> Call
foreign import capi "calls.h mem_get_view"
  memGetView :: Handle -> Struct -> Call
foreign import capi "calls.h mem_upload"
  memUpload :: Handle -> Word64 -> Ptr a -> Word64 -> Call
foreign import capi "calls.h mem_download"
  memDownload :: Handle -> Word64 -> Ptr a -> Word64 -> Call
foreign import capi "calls.h mem_copy"
  memCopy :: Handle -> Word64 -> Handle -> Word64 -> Word64 -> Call
foreign import capi "calls.h mem_free"
  memFree :: Ptr Handle -> Call
foreign import capi "calls.h measurement_load"
  measurementLoad :: CString -> CInt -> Struct -> Ptr Handle -> Call
foreign import capi "calls.h measurement_get_image"
  measurementGetImage :: Handle -> CString -> Ptr Handle -> Call
foreign import capi "calls.h measurement_free"
  measurementFree :: Ptr Handle -> Call
foreign import capi "calls.h image_get_description"
  imageGetDescription :: Handle -> Struct -> Call
foreign import capi "calls.h ipc_handle_create"
  ipcHandleCreate :: Handle -> CInt -> Ptr Handle -> Call
foreign import capi "calls.h ipc_get_descriptor"
  ipcGetDescriptor :: Handle -> Ptr a -> Call
foreign import capi "calls.h ipc_get_payload"
  ipcGetPayload :: Handle -> Ptr a -> Word64 -> Call
foreign import capi "calls.h ipc_handle_free"
  ipcHandleFree :: Ptr Handle -> Call
foreign import capi "calls.h ipc_open"
  ipcOpen :: Ptr a -> Struct -> Ptr Handle -> Call
foreign import capi "calls.h ipc_open_payload"
  ipcOpenPayload :: Ptr a -> Word64 -> Struct -> Ptr Handle -> Call
foreign import capi "calls.h subscriber_create"
  subscriberCreate :: CString -> Struct -> Ptr Handle -> Call
foreign import capi "calls.h subscriber_receive"
  subscriberReceive :: Handle -> CInt -> Ptr Handle -> Call
foreign import capi "calls.h subscriber_free"
  subscriberFree :: Ptr Handle -> Call
foreign import capi "calls.h frame_get_info"
  frameGetInfo :: Handle -> Struct -> Call
foreign import capi "calls.h peer_can_access"
  peerCanAccess :: CInt -> CInt -> Ptr CInt -> Call
foreign import capi "calls.h peer_enable"
  peerEnable :: CInt -> CInt -> Call
foreign import capi "calls.h peer_disable"
  peerDisable :: CInt -> CInt -> Call
foreign import capi "calls.h peer_get_attribute"
  peerGetAttribute :: CInt -> CInt -> CInt -> Ptr CInt -> Call
foreign import capi "calls.h module_load"
  moduleLoad :: CInt -> Ptr a -> Word64 -> Struct -> Ptr Handle -> Call
foreign import capi "calls.h module_load_file"
  moduleLoadFile :: CInt -> CString -> Struct -> Ptr Handle -> Call
foreign import capi "calls.h module_get_info"
  moduleGetInfo :: Handle -> Struct -> Call
foreign import capi "calls.h module_get_function"
  moduleGetFunction :: Handle -> CString -> Ptr Handle -> Call
foreign import capi "calls.h module_get_global"
  moduleGetGlobal :: Handle -> CString -> Ptr Handle -> Call
foreign import capi "calls.h module_get_texture"
  moduleGetTexture :: Handle -> CString -> Ptr Handle -> Call
foreign import capi "calls.h module_free"
  moduleFree :: Ptr Handle -> Call
foreign import capi "calls.h function_get_attributes"
  functionGetAttributes :: Handle -> Struct -> Call
foreign import capi "calls.h function_launch"
  functionLaunch :: Handle -> Struct -> Ptr a -> Word64 -> Call
foreign import capi "calls.h function_free"
  functionFree :: Ptr Handle -> Call
foreign import capi "calls.h texture_bind"
  textureBind :: Handle -> Handle -> CInt -> CInt -> Call
foreign import capi "calls.h texture_free"
  textureFree :: Ptr Handle -> Call
foreign import capi "calls.h stream_synchronize"
  streamSynchronize :: CInt -> Ptr () -> Call
