"""Runs a compute shader, or draws with a vertex and a fragment shader, on seeded resources.

It shares no code with Raddle, so it can judge Raddle's output. It needs the package `vulkan`.

    device.py SHADER.spv GROUPS < buffer > buffer

As a program, it runs a compute shader on one storage buffer, at binding 0 of set 0. A driver that
crashes or hangs then costs its caller one case, and not the whole run.
"""

from __future__ import annotations

import random
import struct
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import reflect
import vulkan as vk
from reflect import Module, Slot, Unsupported

SIZE, VERTICES, BUFFER_BYTES = 32, 96, 16384
GENERAL, ALL_STAGES = vk.VK_IMAGE_LAYOUT_GENERAL, vk.VK_SHADER_STAGE_ALL
COMPUTE = vk.VK_PIPELINE_BIND_POINT_COMPUTE
# Memory that the shaders may write, with the offset and kind of each scalar in it.
Watched = tuple[Any, list[tuple[int, str]]]
# For each set and binding, the descriptors as `Run.descriptor` gives them.
Sets = dict[int, dict[int, list[tuple[int, str, Any]]]]


def pixel_format(kind: str, count: int = 4) -> Any:
    channels = "".join(f"{letter}32" for letter in "RGBA"[:count])
    return getattr(vk, f"VK_FORMAT_{channels}_{ {'f': 'SFLOAT', 'i': 'SINT', 'I': 'UINT'}[kind] }")


class Run:
    """One submission on a device of its own. Nothing is freed, so a process makes only one."""

    def __init__(self) -> None:
        application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        physical = vk.vkEnumeratePhysicalDevices(instance)[0]
        chain = [vk.VkPhysicalDeviceVulkan13Features()]
        chain.append(vk.VkPhysicalDeviceVulkan12Features(pNext=chain[-1]))
        chain.append(vk.VkPhysicalDeviceVulkan11Features(pNext=chain[-1]))
        features = vk.VkPhysicalDeviceFeatures2(pNext=chain[-1])
        vk.vkGetPhysicalDeviceFeatures2(physical, features)
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])
        info = vk.VkDeviceCreateInfo(pNext=features, pQueueCreateInfos=[queue])
        self.device = vk.vkCreateDevice(physical, info, None)
        memory = vk.vkGetPhysicalDeviceMemoryProperties(physical)
        mapped = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
        flags = [memory.memoryTypes[index].propertyFlags for index in range(memory.memoryTypeCount)]
        self.memory_type = next(index for index, it in enumerate(flags) if it & mapped == mapped)
        pool = self.make("CommandPool")
        allocation = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
        self.commands = vk.vkAllocateCommandBuffers(self.device, allocation)[0]
        vk.vkBeginCommandBuffer(self.commands, vk.VkCommandBufferBeginInfo())
        self.rng = random.Random(1)
        self.watched: list[Watched] = []
        self.downloads: list[tuple[Any, Any, Any]] = []

    def make(self, name: str, /, **fields: Any) -> Any:
        info = getattr(vk, f"Vk{name}CreateInfo")(**fields)
        return getattr(vk, f"vkCreate{name}")(self.device, info, None)

    def bind(self, name: str, handle: Any) -> Any:
        size = getattr(vk, f"vkGet{name}MemoryRequirements")(self.device, handle).size
        info = vk.VkMemoryAllocateInfo(allocationSize=size, memoryTypeIndex=self.memory_type)
        memory = vk.vkAllocateMemory(self.device, info, None)
        getattr(vk, f"vkBind{name}Memory")(self.device, handle, memory, 0)
        return memory

    def seeded(self, size: int, scalars: list[tuple[int, str]]) -> bytearray:
        data = bytearray(size)
        for offset, kind in scalars:
            struct.pack_into(kind, data, offset, reflect.sample(kind, self.rng))
        return data

    def buffer(self, size: int, scalars: list[tuple[int, str]], is_watched: bool) -> Any:
        handle = self.make("Buffer", size=size, usage=0xFF)
        view = vk.vkMapMemory(self.device, self.bind("Buffer", handle), 0, size, 0)
        view[:] = self.seeded(size, scalars)
        self.watched += [(view, scalars)] * is_watched
        return handle

    def texels(self, kind: str, count: int, is_watched: bool) -> Any:
        if kind not in "fiI":
            raise Unsupported("64-bit images")
        return self.buffer(4 * count, [(4 * it, kind) for it in range(count)], is_watched)

    def barrier(self, image: Any = None, whole: Any = None) -> None:
        access = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT
        masks = {"srcAccessMask": access, "dstAccessMask": access}
        images = []
        if image:
            layouts = {"newLayout": GENERAL, "image": image, "subresourceRange": whole}
            images.append(vk.VkImageMemoryBarrier(**layouts, **masks))
        stage, memory = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, [vk.VkMemoryBarrier(**masks)]
        later = stage | vk.VK_PIPELINE_STAGE_HOST_BIT
        vk.vkCmdPipelineBarrier(
            self.commands, stage, later, 0, 1, memory, 0, None, len(images), images or None
        )

    def image(self, kind: str, channels: int, dim: int, is_arrayed: bool, usage: int) -> Any:
        """A view of a seeded image. `dim` is SPIR-V's: 1D, 2D, 3D or cube."""
        size = [SIZE, SIZE if dim else 1, 4 if dim == 2 else 1]
        layers = (6 if dim == 3 else 1) * (2 if is_arrayed else 1)
        is_watched = usage != vk.VK_IMAGE_USAGE_SAMPLED_BIT
        source = self.texels(kind, size[0] * size[1] * size[2] * layers * channels, is_watched)
        extent, form = vk.VkExtent3D(*size), pixel_format(kind, channels)
        image = self.make(
            "Image",
            flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT if dim == 3 else 0,
            imageType=1 if dim == 3 else dim,
            format=form,
            extent=extent,
            mipLevels=1,
            arrayLayers=layers,
            samples=1,
            usage=usage | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        self.bind("Image", image)
        whole = vk.VkImageSubresourceRange(aspectMask=1, levelCount=1, layerCount=layers)
        part = vk.VkImageSubresourceLayers(aspectMask=1, layerCount=layers)
        copy = [vk.VkBufferImageCopy(imageSubresource=part, imageExtent=extent)]
        self.barrier(image, whole)
        vk.vkCmdCopyBufferToImage(self.commands, source, image, GENERAL, 1, copy)
        self.downloads += [(image, source, copy)] * is_watched
        shape = {0: 4, 1: 5, 3: 6}[dim] if is_arrayed else dim
        return self.make(
            "ImageView", image=image, viewType=shape, format=form, subresourceRange=whole
        )

    def descriptor(self, module: Module, storage: int, ty: int) -> tuple[int, str, Any]:
        """A new resource: its descriptor type, the field of a write for it, and its value."""
        op, rest = module.get(ty)
        if op == reflect.STRUCT:
            scalars = list(module.scalars(ty, 0, BUFFER_BYTES, {}))
            handle = self.buffer(BUFFER_BYTES, scalars, storage == reflect.STORAGE)
            info = vk.VkDescriptorBufferInfo(buffer=handle, range=BUFFER_BYTES)
            return 7 if storage == reflect.STORAGE else 6, "pBufferInfo", info
        sampler = self.make("Sampler", magFilter=0, compareOp=vk.VK_COMPARE_OP_LESS)
        if op == reflect.SAMPLER:
            return 0, "pImageInfo", vk.VkDescriptorImageInfo(sampler=sampler)
        image = module.get(rest[0])[1] if op == reflect.SAMPLED_IMAGE else rest
        texel, dim, _, is_arrayed, is_multisampled, use, form = image
        if is_multisampled or dim == 6:
            raise Unsupported("multisampled images and input attachments")
        kind, channels = module.kind(texel), 1 if form in (3, 24, 33) else 4
        if dim == 5:
            handle = self.texels(kind, 1024, use == 2)
            view = self.make(
                "BufferView", buffer=handle, format=pixel_format(kind, channels), range=4096
            )
            return 3 + use, "pTexelBufferView", view
        usage = vk.VK_IMAGE_USAGE_STORAGE_BIT if use == 2 else vk.VK_IMAGE_USAGE_SAMPLED_BIT
        view = self.image(kind, channels, dim, bool(is_arrayed), usage)
        info = vk.VkDescriptorImageInfo(sampler=sampler, imageView=view, imageLayout=GENERAL)
        return 1 if op == reflect.SAMPLED_IMAGE else 1 + use, "pImageInfo", info

    def resources(self, module: Module, point: int) -> Any:
        """Binds all that the module declares, and returns the pipeline layout."""
        sets: Sets = defaultdict(dict)
        for storage, ty, marks in module.variables(
            reflect.HANDLE, reflect.UNIFORM, reflect.STORAGE
        ):
            (op, rest), count = module.get(ty), 1
            if op in (reflect.ARRAY, reflect.RUNTIME_ARRAY):
                ty, count = rest[0], module.get(rest[1])[1][1] if op == reflect.ARRAY else 4
            if count > 16 or marks[reflect.SET] > 7:
                raise Unsupported("too many descriptors")
            made = [self.descriptor(module, storage, ty) for _ in range(count)]
            known = sets[marks[reflect.SET]].setdefault(marks[reflect.BINDING], made)
            if [it[0] for it in known] != [it[0] for it in made]:
                raise Unsupported("different resources at one binding")
        layout = self.bind_sets(sets, point)
        for _, ty, _ in module.variables(reflect.PUSH_CONSTANT):
            data = vk.ffi.from_buffer(self.seeded(256, list(module.scalars(ty, 0, 256, {}))))
            vk.vkCmdPushConstants(self.commands, layout, ALL_STAGES, 0, 256, data)
        return layout

    def bind_sets(self, sets: Sets, point: int) -> Any:
        """Binds these descriptors, and returns the pipeline layout."""
        layouts = []
        for number in range(max(sets, default=0) + 1):
            bindings = [
                vk.VkDescriptorSetLayoutBinding(binding, made[0][0], len(made), ALL_STAGES)
                for binding, made in sets[number].items()
            ]
            layouts.append(self.make("DescriptorSetLayout", pBindings=bindings or None))
        constants = [vk.VkPushConstantRange(ALL_STAGES, 0, 256)]
        layout = self.make("PipelineLayout", pSetLayouts=layouts, pPushConstantRanges=constants)
        sizes = [vk.VkDescriptorPoolSize(kind, 1024) for kind in range(8)]
        pool = self.make("DescriptorPool", maxSets=8, pPoolSizes=sizes)
        allocation = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        handles = vk.vkAllocateDescriptorSets(self.device, allocation)
        for number, bound in sets.items():
            for binding, made in bound.items():
                write = vk.VkWriteDescriptorSet(
                    dstSet=handles[number],
                    dstBinding=binding,
                    descriptorType=made[0][0],
                    descriptorCount=len(made),
                    **{made[0][1]: [it[2] for it in made]},
                )
                vk.vkUpdateDescriptorSets(self.device, 1, [write], 0, None)
        vk.vkCmdBindDescriptorSets(self.commands, point, layout, 0, len(layouts), handles, 0, None)
        return layout

    def stage(self, stage: int, code: bytes) -> Any:
        module = self.make("ShaderModule", codeSize=len(code), pCode=code)
        return vk.VkPipelineShaderStageCreateInfo(stage=stage, module=module, pName="main")

    def compute(self, module: Module, code: bytes) -> None:
        self.dispatch(self.resources(module, COMPUTE), code, 1)

    def dispatch(self, layout: Any, code: bytes, groups: int) -> None:
        stage = self.stage(vk.VK_SHADER_STAGE_COMPUTE_BIT, code)
        info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        pipeline = vk.vkCreateComputePipelines(self.device, None, 1, [info], None)[0]
        self.barrier()
        vk.vkCmdBindPipeline(self.commands, COMPUTE, pipeline)
        vk.vkCmdDispatch(self.commands, groups, 1, 1)

    def draw(
        self, module: Module, codes: dict[str, bytes], inputs: list[Slot], outputs: list[Slot]
    ) -> None:
        """Draws seeded triangles. `module` has the resources."""
        point = vk.VK_PIPELINE_BIND_POINT_GRAPHICS
        layout = self.resources(module, point)
        kinds = {slot.location: slot.kind for slot in inputs}
        buffers = [self.texels(kind, 4 * VERTICES, False) for kind in kinds.values()]
        vertex_input = vk.VkPipelineVertexInputStateCreateInfo(
            pVertexBindingDescriptions=[
                vk.VkVertexInputBindingDescription(index, 16, 0) for index in range(len(kinds))
            ]
            or None,
            pVertexAttributeDescriptions=[
                vk.VkVertexInputAttributeDescription(location, index, pixel_format(kind), 0)
                for index, (location, kind) in enumerate(kinds.items())
            ]
            or None,
        )
        kinds = {slot.location: slot.kind for slot in outputs}
        targets = [kinds.get(it, "f") for it in range(min(max(kinds, default=0) + 1, 8))]
        views = [
            self.image(it, 4, 1, False, vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) for it in targets
        ]
        area = vk.VkRect2D(vk.VkOffset2D(0, 0), vk.VkExtent2D(SIZE, SIZE))
        formats = vk.VkPipelineRenderingCreateInfo(
            colorAttachmentCount=len(targets),
            pColorAttachmentFormats=[pixel_format(kind) for kind in targets],
        )
        viewports = vk.VkPipelineViewportStateCreateInfo(
            pViewports=[vk.VkViewport(0, 0, SIZE, SIZE, 0, 1)], pScissors=[area]
        )
        writes = [vk.VkPipelineColorBlendAttachmentState(colorWriteMask=15) for _ in targets]
        blending = vk.VkPipelineColorBlendStateCreateInfo(pAttachments=writes)
        stages = [
            self.stage(getattr(vk, f"VK_SHADER_STAGE_{name}_BIT"), code)
            for name, code in codes.items()
        ]
        info = vk.VkGraphicsPipelineCreateInfo(
            pNext=formats,
            pStages=stages,
            pVertexInputState=vertex_input,
            pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(topology=3),
            pViewportState=viewports,
            pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(
                depthClampEnable=True, lineWidth=1
            ),
            pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            pColorBlendState=blending,
            layout=layout,
        )
        pipeline = vk.vkCreateGraphicsPipelines(self.device, None, 1, [info], None)[0]
        self.barrier()
        colours = [vk.VkRenderingAttachmentInfo(imageView=it, imageLayout=GENERAL) for it in views]
        rendering = vk.VkRenderingInfo(renderArea=area, layerCount=1, pColorAttachments=colours)
        vk.vkCmdBeginRendering(self.commands, rendering)
        vk.vkCmdBindPipeline(self.commands, point, pipeline)
        if buffers:
            vk.vkCmdBindVertexBuffers(self.commands, 0, len(buffers), buffers, [0] * len(buffers))
        vk.vkCmdDraw(self.commands, VERTICES, 1, 0, 0)
        vk.vkCmdEndRendering(self.commands)

    def read(self) -> list[float]:
        """Every scalar that the shaders may write, as it is now."""
        return [
            struct.unpack_from(kind, view, offset)[0]
            for view, scalars in self.watched
            for offset, kind in scalars
        ]

    def submit(self) -> None:
        self.barrier()
        for image, buffer, copy in self.downloads:
            vk.vkCmdCopyImageToBuffer(self.commands, image, GENERAL, buffer, 1, copy)
        self.barrier()
        vk.vkEndCommandBuffer(self.commands)
        queue = vk.vkGetDeviceQueue(self.device, 0, 0)
        vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[self.commands])], None)
        vk.vkQueueWaitIdle(queue)


def run_on_buffer(code: bytes, groups: int, data: bytes) -> bytes:
    """What a compute shader leaves in its one storage buffer, which starts out as `data`."""
    run = Run()
    handle = run.buffer(len(data), [], is_watched=True)
    view, _ = run.watched[0]
    view[:] = data
    info = vk.VkDescriptorBufferInfo(buffer=handle, range=len(data))
    descriptor = (vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, "pBufferInfo", info)
    run.dispatch(run.bind_sets({0: {0: [descriptor]}}, COMPUTE), code, groups)
    run.submit()
    return bytes(view)


if __name__ == "__main__":
    shader = Path(sys.argv[1]).read_bytes()
    sys.stdout.buffer.write(run_on_buffer(shader, int(sys.argv[2]), sys.stdin.buffer.read()))
