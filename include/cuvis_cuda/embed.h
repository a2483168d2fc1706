/**
 * @file
 * Offering this interface from a camera SDK, over memory and measurements of its own.
 */
#ifndef CUVIS_CUDA_EMBED_H
#define CUVIS_CUDA_EMBED_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The smallest handle of this library. Smaller numbers are left to an embedding SDK. */
enum { CUVIS_CUDA_FIRST_HANDLE = 1 << 30 /**< 2^30 */ };

/** Gives wrapped memory back to its owner. It may run on any thread, and may call this library. */
typedef void (*cuvis_cuda_release_callback_t)(void* i_pMemory, void* i_pUser);

/**
 * Finds an image of one of the SDK's own measurements. On #status_ok it has stored a handle that
 * carries an image description in @p o_pImage, and gives that handle up. Any other status goes to
 * the caller. It may call this library, but not cuvis_cuda_measurement_set_resolver().
 */
typedef CUVIS_STATUS (*cuvis_cuda_resolver_t)(CUVIS_MESU i_mesu, const CUVIS_CHAR* i_key,
                                              CUVIS_CUDA_MEM* o_pImage, void* i_pUser);

/**
 * Makes a handle to memory that the caller owns, on @p i_device, anywhere in an allocation.
 *
 * @p i_release may be NULL. It runs once, with no lock held, after the last handle, export and
 * import are gone and the work of the primary contexts before their free has ended; if this call
 * fails, never.
 *
 * An export shares the memory itself where the driver can, and then the importer maps the whole
 * allocation around it. Otherwise it is a snapshot: cuvis_cuda_mem_get_info() and
 * cuvis_cuda_ipc_get_info() tell which.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_mem_wrap(int i_device, void* i_pMemory, uint64_t i_size,
                                                cuvis_cuda_release_callback_t i_release,
                                                void* i_pUser, CUVIS_CUDA_MEM* o_pMem);

/**
 * Lets cuvis_measurement_get_data_image_cuda(), cuvis_cuda_measurement_get_image() and
 * cuvis_cuda_measurement_save() take
 * measurement handles from 1 to below #CUVIS_CUDA_FIRST_HANDLE. Two SDKs' numbers could not be told
 * apart, so a second resolver is refused. NULL removes the resolver, and waits for its calls.
 */
CUVIS_CUDA_API CUVIS_STATUS cuvis_cuda_measurement_set_resolver(cuvis_cuda_resolver_t i_resolver,
                                                                void* i_pUser);

#ifdef __cplusplus
}
#endif

#endif
