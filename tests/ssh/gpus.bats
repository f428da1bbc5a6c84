# device = @nvidia and @amd, on a made-up /sys. Its nodes have the numbers of a harmless device.
load helpers

BRIDGE=/sys/devices/pci0000:00/0000:00:01.0

# add_card ADDRESS DRIVER NUMBER
add_card() {
	local dir=$BRIDGE/$1
	mkdir -p "$dir/drm/renderD$3" "/sys/bus/pci/drivers/$2"
	echo 0x030200 >"$dir/class"
	(umask 077 && echo registers >"$dir/resource0")
	ln -sr "$dir" "/sys/bus/pci/drivers/$2/$1"
	ln -sr "$dir" "/sys/bus/pci/devices/$1"
	ln -sr "$dir/drm/renderD$3" /sys/class/drm
	mknod -m 666 "/dev/dri/renderD$3" c 10 229
	mknod -m 666 "/dev/dri/card$3" c 10 229
}

setup() {
	local dir
	for dir in /sys/{devices,bus,class,module,dev}; do
		afterwards umount -l "$dir"
		mount -t tmpfs -o mode=755 none "$dir"
	done
	afterwards sh -c 'rm -rf /dev/dri /dev/kfd /dev/nvidia*'
	mkdir -p $BRIDGE/pci_bus/0000:01 /sys/{bus/pci/devices,class/{drm,kfd,pci_bus},module/{nvidia,amdgpu}} /dev/dri
	echo '16.0 GT/s PCIe' >$BRIDGE/max_link_speed
	ln -sr $BRIDGE/pci_bus/0000:01 /sys/class/pci_bus
	echo live | tee /sys/module/{nvidia,amdgpu}/initstate >/dev/null
	add_card 0000:01:00.0 nvidia 128
	add_card 0000:01:01.0 amdgpu 129
	add_card 0000:01:02.0 i915 130
	mkdir -p /sys/devices/virtual/kfd/kfd/{topology,proc/1234}
	echo 2 >/sys/devices/virtual/kfd/kfd/topology/generation_id
	ln -sr /sys/devices/virtual/kfd/kfd /sys/class/kfd
	for node in kfd nvidia{ctl,0,-uvm}; do mknod -m 666 "/dev/$node" c 10 229; done
	mknod -m 600 /dev/nvidia-uvm-tools c 10 229
}

nodes() {
	as subject 'echo $(find /dev -type c \( -name "nvidia*" -o -name kfd -o -path "*/dri/*" \) | LC_ALL=C sort)'
}

@test "@nvidia brings its nodes and what CUDA and NCCL read, and no other card" {
	afterwards rm -r /etc/OpenCL
	mkdir -p /etc/OpenCL/vendors
	echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd
	policy 'device = @NVIDIA'
	prints '/dev/dri/renderD128 /dev/nvidia-uvm /dev/nvidia0 /dev/nvidiactl' nodes
	prints $'live\n0x030200\n16.0 GT/s PCIe\nlibnvidia-opencl.so.1' as subject 'cat /sys/module/nvidia/initstate &&
		card=$(realpath /sys/class/pci_bus/0000:01/../../0000:01:00.0) && cat $card/class $card/../max_link_speed /etc/OpenCL/*/*'
	prints $'0000:01:00.0\nrenderD128\nnvidia' as subject 'ls /sys/bus/pci/devices; ls /sys/class/drm; ls /sys/module'
	fails 'No such file' as subject "ls $BRIDGE/0000:01:02.0"
	fails 'Permission denied' as subject "cat $BRIDGE/0000:01:00.0/resource0"
	fails 'No such file' as bot ls /sys/module
}

@test "@amd brings kfd and its topology, without the host's processes" {
	policy 'device = @amd' 'user = root'
	prints '/dev/dri/renderD129 /dev/kfd' nodes
	prints $'2\ntopology' as subject 'cat /sys/class/kfd/kfd/topology/generation_id; ls /sys/class/kfd/kfd/'
	fails 'Permission denied' as subject "cat $BRIDGE/0000:01:01.0/resource0"
	fails 'read-only' as subject "touch $BRIDGE/0000:01:01.0/class"
	policy 'device = @amd @nvidia'
	prints $'0000:01:00.0\n0000:01:01.0' as subject ls /sys/bus/pci/devices
}

@test "the node that NVIDIA makes at first use is made before the jail" {
	mkdir "$BATS_TEST_TMPDIR/bin"
	printf '#!/bin/sh\n[ "$*" = "-u -c 0" ] && mknod -m 666 /dev/nvidia-uvm c 10 229\n' |
		install /dev/stdin "$BATS_TEST_TMPDIR/bin/nvidia-modprobe"
	afterwards umount -l /usr/bin
	mount -t overlay -o "lowerdir=$BATS_TEST_TMPDIR/bin:/usr/bin" none /usr/bin
	rm /dev/nvidia-uvm
	policy 'device = @nvidia'
	says /dev/nvidia-uvm nodes
}

@test "a host without the cards, and a misspelt maker, get a clear refusal" {
	rm /dev/nvidia* /dev/dri/renderD128
	policy 'device = @nvidia'
	refused '@nvidia matches no device on this host'
	fails '@nvidia matches no device' agentjail check
	policy 'device = @nvida'
	fails 'write @nvidia or @amd' agentjail check
}
