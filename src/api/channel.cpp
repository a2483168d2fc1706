#include "api/channel_info.hpp"
#include "api/handles.hpp"
#include "channel/protocol/directory.hpp"
#include "channel/protocol/waiting.hpp"
#include "channel/publisher/publisher.hpp"
#include "channel/publisher/slot_pool.hpp"
#include "channel/subscriber/frame_copy.hpp"
#include "channel/subscriber/frame_info.hpp"
#include "channel/subscriber/subscriber.hpp"

using namespace cuvis_cuda::impl;

namespace {

CUVIS_HANDLE add_publisher(const char* name, int device, const FrameFormat& format,
                           const cuvis_cuda_publisher_options_t* given) {
  const auto options = read_options(given);
  return handles().add(std::make_shared<Publisher>(
      non_null(name, "i_name"), device_at(device), format, options,
      options.conversion == CUVIS_HANDLE_NULL ? nullptr
                                              : handles().get<Conversion>(options.conversion)));
}

}  // namespace

CUVIS_STATUS cuvis_cuda_publisher_create(const CUVIS_CHAR* i_name, int i_device,
                                         const cuvis_cuda_image_description_t* i_pDescription,
                                         const cuvis_cuda_publisher_options_t* i_pOptions,
                                         CUVIS_CUDA_PUBLISHER* o_pPublisher) {
  return guarded(__func__, [&] {
    auto& publisher = required(o_pPublisher, "o_pPublisher");
    const auto description = read_sized(i_pDescription, "i_pDescription");
    const auto frame = describe_frame_or_line(description);
    publisher = add_publisher(
        i_name, i_device,
        description.height == 0 ? FrameFormat::of_lines(frame) : FrameFormat::of_frames(frame),
        i_pOptions);
  });
}

CUVIS_STATUS cuvis_cuda_publisher_create_like(const CUVIS_CHAR* i_name, int i_device,
                                              CUVIS_MESU i_mesu,
                                              const cuvis_cuda_publisher_options_t* i_pOptions,
                                              CUVIS_CUDA_PUBLISHER* o_pPublisher) {
  return guarded(__func__, [&] {
    auto& publisher = required(o_pPublisher, "o_pPublisher");
    const auto images = handles().get<Measurement>(i_mesu)->cube_and_others();
    publisher = add_publisher(i_name, i_device, FrameFormat::of_measurement(images), i_pOptions);
  });
}

CUVIS_STATUS cuvis_cuda_publisher_wait_for_subscribers(CUVIS_CUDA_PUBLISHER i_publisher,
                                                       uint32_t i_count, int i_timeout_ms) {
  return guarded(__func__, [&] {
    handles()
        .get<Publisher>(i_publisher)
        ->wait_for_subscribers(i_count, deadline_after(i_timeout_ms));
  });
}

CUVIS_STATUS cuvis_cuda_publisher_acquire(CUVIS_CUDA_PUBLISHER i_publisher, int i_timeout_ms,
                                          CUVIS_CUDA_MEM* o_pSlot) {
  return guarded(__func__, [&] {
    auto& slot = required(o_pSlot, "o_pSlot");
    slot =
        handles().add(handles().get<Publisher>(i_publisher)->acquire(deadline_after(i_timeout_ms)));
  });
}

CUVIS_STATUS cuvis_cuda_publisher_publish(CUVIS_CUDA_PUBLISHER i_publisher, CUVIS_CUDA_MEM* i_slot,
                                          const cuvis_cuda_publish_options_t* i_pOptions) {
  return guarded(__func__, [&] {
    auto& slot = required(i_slot, "i_slot");
    if (slot == CUVIS_HANDLE_NULL) {
      fail(CUVIS_CUDA_ERROR_HANDLE,
           "the slot's handle is 0, as after it was published; acquire another");
    }
    handles()
        .get<Publisher>(i_publisher)
        ->publish(*handles().get<Buffer>(slot), read_options(i_pOptions));
    handles().take<Buffer>(slot);
  });
}

CUVIS_STATUS cuvis_cuda_publisher_publish_from(CUVIS_CUDA_PUBLISHER i_publisher,
                                               const void* i_pSource, uint64_t i_size,
                                               int i_timeout_ms,
                                               const cuvis_cuda_publish_options_t* i_pOptions) {
  return guarded(__func__, [&] {
    handles()
        .get<Publisher>(i_publisher)
        ->publish_from(non_null(i_pSource, "i_pSource"), i_size, deadline_after(i_timeout_ms),
                       read_options(i_pOptions));
  });
}

CUVIS_STATUS cuvis_cuda_publisher_publish_image(CUVIS_CUDA_PUBLISHER i_publisher,
                                                CUVIS_CUDA_MEM i_image, int i_timeout_ms,
                                                const cuvis_cuda_publish_options_t* i_pOptions) {
  return guarded(__func__, [&] {
    handles()
        .get<Publisher>(i_publisher)
        ->publish_images({{kCubeKey, handles().get<Buffer>(i_image)}}, deadline_after(i_timeout_ms),
                         read_options(i_pOptions));
  });
}

CUVIS_STATUS cuvis_cuda_publisher_publish_measurement(
    CUVIS_CUDA_PUBLISHER i_publisher, CUVIS_MESU i_mesu, int i_timeout_ms,
    const cuvis_cuda_publish_options_t* i_pOptions) {
  return guarded(__func__, [&] {
    handles()
        .get<Publisher>(i_publisher)
        ->publish_images(handles().get<Measurement>(i_mesu)->cube_and_others(),
                         deadline_after(i_timeout_ms), read_options(i_pOptions));
  });
}

CUVIS_STATUS cuvis_cuda_publisher_get_info(CUVIS_CUDA_PUBLISHER i_publisher,
                                           cuvis_cuda_channel_info_t* o_pInfo) {
  return guarded(__func__,
                 [&] { write_info(o_pInfo, handles().get<Publisher>(i_publisher)->status()); });
}

CUVIS_STATUS cuvis_cuda_publisher_free(CUVIS_CUDA_PUBLISHER* i_publisher) {
  return guarded(__func__, [&] {
    const auto publisher = handles().take<Publisher>(required(i_publisher, "i_publisher"));
    if (publisher) publisher->close();
  });
}

CUVIS_STATUS cuvis_cuda_subscriber_create(const CUVIS_CHAR* i_name,
                                          const cuvis_cuda_subscriber_options_t* i_pOptions,
                                          CUVIS_CUDA_SUBSCRIBER* o_pSubscriber) {
  return guarded(__func__, [&] {
    auto& subscriber = required(o_pSubscriber, "o_pSubscriber");
    subscriber = handles().add(
        std::make_shared<Subscriber>(non_null(i_name, "i_name"), read_options(i_pOptions)));
  });
}

CUVIS_STATUS cuvis_cuda_subscriber_receive(CUVIS_CUDA_SUBSCRIBER i_subscriber, int i_timeout_ms,
                                           CUVIS_CUDA_MEM* o_pFrame) {
  return guarded(__func__, [&] {
    auto& frame = required(o_pFrame, "o_pFrame");
    const auto subscriber = handles().get<Subscriber>(i_subscriber);
    frame =
        handles().add_awaited([&] { return subscriber->receive(deadline_after(i_timeout_ms)); });
  });
}

CUVIS_STATUS cuvis_cuda_subscriber_get_fd(CUVIS_CUDA_SUBSCRIBER i_subscriber, int* o_pFd) {
  return guarded(__func__, [&] {
    auto& number = required(o_pFd, "o_pFd");
    number = handles().get<Subscriber>(i_subscriber)->file_descriptor();
  });
}

CUVIS_STATUS cuvis_cuda_subscriber_get_state(CUVIS_CUDA_SUBSCRIBER i_subscriber, int* o_pState) {
  return guarded(__func__, [&] {
    auto& state = required(o_pState, "o_pState");
    state = handles().get<Subscriber>(i_subscriber)->state();
  });
}

CUVIS_STATUS cuvis_cuda_subscriber_get_counters(CUVIS_CUDA_SUBSCRIBER i_subscriber,
                                                cuvis_cuda_subscriber_counters_t* o_pCounters) {
  return guarded(__func__, [&] {
    write_sized(o_pCounters, "o_pCounters", handles().get<Subscriber>(i_subscriber)->counters());
  });
}

CUVIS_STATUS cuvis_cuda_subscriber_free(CUVIS_CUDA_SUBSCRIBER* i_subscriber) {
  return guarded(__func__, [&] {
    const auto subscriber = handles().take<Subscriber>(required(i_subscriber, "i_subscriber"));
    if (subscriber) subscriber->close();
  });
}

CUVIS_STATUS cuvis_cuda_frame_get_info(CUVIS_CUDA_MEM i_frame, cuvis_cuda_frame_info_t* o_pInfo) {
  return guarded(__func__, [&] {
    write_sized(o_pInfo, "o_pInfo", frame_info_of(*handles().get<Buffer>(i_frame)));
  });
}

CUVIS_STATUS cuvis_cuda_frame_get_line_info(CUVIS_CUDA_MEM i_frame, uint64_t i_line,
                                            cuvis_cuda_frame_info_t* o_pInfo) {
  return guarded(__func__, [&] {
    write_sized(o_pInfo, "o_pInfo", line_info_of(*handles().get<Buffer>(i_frame), i_line));
  });
}

CUVIS_STATUS cuvis_cuda_frame_get_timestamps(CUVIS_CUDA_MEM i_frame, uint64_t* o_pTimestamps,
                                             uint64_t i_count) {
  return guarded(__func__, [&] {
    read_timestamps(*handles().get<Buffer>(i_frame),
                    {non_null(o_pTimestamps, "o_pTimestamps"), i_count});
  });
}

CUVIS_STATUS cuvis_cuda_frame_get_measurement(CUVIS_CUDA_MEM i_frame, CUVIS_MESU* o_pMesu) {
  return guarded(__func__, [&] {
    auto& mesu = required(o_pMesu, "o_pMesu");
    const auto frame = handles().get<Buffer>(i_frame);
    auto images = SlotPool::images_of(*frame);
    if (images.empty()) images = images_of_frame(*frame);
    auto measurement = std::make_shared<Measurement>();
    for (auto& [key, image] : images) measurement->put(key, std::move(image));
    mesu = handles().add(std::move(measurement));
  });
}

CUVIS_STATUS cuvis_cuda_frame_copy(CUVIS_CUDA_MEM i_frame, void* i_stream,
                                   CUVIS_CUDA_MEM* o_pCopy) {
  return guarded(__func__, [&] {
    auto& copy = required(o_pCopy, "o_pCopy");
    copy =
        handles().add(copy_frame(*handles().get<Buffer>(i_frame), static_cast<CUstream>(i_stream)));
  });
}

CUVIS_STATUS cuvis_cuda_channel_list(cuvis_cuda_channel_callback_t i_callback, void* i_pUser) {
  return guarded(__func__, [&] {
    non_null(i_callback, "i_callback");
    for (const std::string& name : channel_names()) i_callback(name.c_str(), i_pUser);
  });
}

CUVIS_STATUS cuvis_cuda_channel_get_info(const CUVIS_CHAR* i_name, int i_timeout_ms,
                                         cuvis_cuda_channel_info_t* o_pInfo) {
  return guarded(__func__, [&] {
    write_info(o_pInfo, ask_for_status(
                            Endpoint(non_null(i_name, "i_name")),
                            deadline_after(i_timeout_ms == 0 ? kDefaultTimeoutMs : i_timeout_ms)));
  });
}
