#include "drivers/vulkan/discover.hpp"

#include "drivers/library.hpp"
#include "drivers/messages.hpp"
#include "drivers/vulkan/kernel.hpp"
#include "drivers/vulkan/memory.hpp"
#include "drivers/vulkan/queue.hpp"
#include "support/concat.hpp"

namespace weft::detail::driver::vulkan {

namespace {

class Gpu final : public Device {
public:
  Gpu(const Api& api, const Facts& facts) : Device(facts.description), context_(api, facts) {}

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    return vulkan::allocate(context_, bytes, Side::device);
  }
  std::unique_ptr<Buffer> allocate_host_visible(std::size_t bytes) override {
    return vulkan::allocate(context_, bytes, Side::host);
  }
  std::unique_ptr<Buffer> borrow(void* address, std::size_t bytes) override {
    refuse_borrow(context_.facts.label, address, bytes,
                  "they are not in one of Weft's arrays there, and Vulkan shares no other memory");
  }
  bool pins_in_place() const override { return false; }

  std::unique_ptr<driver::Kernel> load(const contract::Binary& binary,
                                       std::string_view name) override {
    return std::make_unique<Kernel>(*this, context_, binary, name);
  }
  std::unique_ptr<Queue> make_queue() override {
    return vulkan::make_queue(*this, context_, flusher_, false);
  }
  std::unique_ptr<Queue> make_urgent_queue() override {
    return vulkan::make_queue(*this, context_, flusher_, true);
  }

private:
  Context context_;
  Flusher flusher_;
};

/// Returns why it failed, or nothing.
std::string open_instance(Api& api, VkInstance& instance) {
  Library library{"libvulkan.so.1"};
  if (!library.failure().empty()) return "no Vulkan loader was found (" + library.failure() + ")";
  PFN_vkGetInstanceProcAddr find = nullptr;
  PFN_vkCreateInstance create = nullptr;
  library.look_up(find, "vkGetInstanceProcAddr");
  library.look_up(create, "vkCreateInstance");
  if (library.missing() != nullptr) return concat("the Vulkan loader lacks ", library.missing());

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "Weft",
                                      .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo request{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  if (const VkResult result = create(&request, nullptr, &instance); result != VK_SUCCESS)
    return "Vulkan does not start: " + describe(result);
  const char* missing = nullptr;
  const auto look_up = [&]<class Function>(Function& entry, const char* symbol) {
    entry = reinterpret_cast<Function>(find(instance, symbol));
    if (entry == nullptr) missing = symbol;
  };
#define WEFT_LOOK_UP(name) look_up(api.name, "vk" #name);
  WEFT_VULKAN_ENTRY_POINTS(WEFT_LOOK_UP)
#undef WEFT_LOOK_UP
  api.list_matrix_shapes = reinterpret_cast<ListMatrixShapes>(
      find(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  return missing != nullptr
             ? concat("the Vulkan loader lacks ", missing, ", and Weft needs Vulkan 1.2")
             : "";
}

} // namespace

Discovery discover() {
  Api api;
  VkInstance instance = nullptr;
  if (std::string why = open_instance(api, instance); !why.empty())
    return {.reason = std::move(why)};
  std::array<VkPhysicalDevice, 64> handles{};
  std::uint32_t count = handles.size();
  if (api.EnumeratePhysicalDevices(instance, &count, handles.data()) < VK_SUCCESS) count = 0;

  std::vector<Facts> found;
  const auto rank = [](const Facts& facts) {
    return std::pair(facts.type == VK_PHYSICAL_DEVICE_TYPE_CPU,
                     facts.type != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
  };
  for (VkPhysicalDevice handle : std::span(handles).first(count)) {
    const Facts facts = survey(api, handle);
    found.insert(std::ranges::upper_bound(found, rank(facts), {}, rank), facts);
  }
  Discovery discovery;
  for (Facts& facts : found) {
    facts.label = concat("vulkan:", discovery.devices.size());
    if (facts.obstacle.empty())
      discovery.devices.push_back(std::make_unique<Gpu>(api, facts));
    else
      discovery.reason +=
          concat(discovery.reason.empty() ? "" : "; ", facts.description.name, " ", facts.obstacle);
  }
  if (found.empty()) discovery.reason = "no Vulkan driver finds a device";
  if (!discovery.devices.empty()) discovery.reason.clear();
  return discovery;
}

} // namespace weft::detail::driver::vulkan
