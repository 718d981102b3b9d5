# What `drydock sandbox` applies at its start. `at D H` is H o'clock UTC, D days from today, and
# `in D` is a duration from now. Hours and approval bind only the GPU nodes, and the freeze is days
# away, so that the demo and the user's own windows on pool=work can start at any time of day.
name: actions/patch
description: Pretends to patch a node
restartsNode: NEVER
webhook: {url: "{{.Hook}}patch"}
---
name: actions/live-patch
description: Pretends to patch a running kernel
restartsNode: NEVER
safeWithoutDrain: true
webhook: {url: "{{.Hook}}patch"}
---
name: actions/upgrade
description: Pretends to upgrade a control plane or to rotate its credentials
safeWithoutDrain: true
webhook: {url: "{{.Hook}}patch"}
---
name: actions/provision
description: Adds a simulated node
webhook: {url: "{{.Hook}}provision"}
---
name: actions/retire
description: Removes a simulated node
webhook: {url: "{{.Hook}}retire"}
---
name: channels/stable
description: What has run in staging for two days
nodeSelector: pool=work
---
name: channels/rapid
description: New versions, for staging
nodeSelector: pool=work
next: stable
soak: 2d
---
name: clusters/east
labels: {env: staging, region: east}
channel: rapid
---
name: clusters/west
labels: {env: prod, region: west}
channel: stable
---
name: policies/gpu-staging
title: Staging GPUs outside office hours
clusterSelector: env=staging
nodeSelector: pool=gpu
maxUnavailable: 2
hours: [{cron: 0 18 * * *, duration: 12h}]
---
name: policies/gpu-prod
title: Production GPUs at night, with approval
clusterSelector: env=prod
nodeSelector: pool=gpu
maxUnavailable: 1
requireApproval: true
hours: [{cron: 0 22 * * *, duration: 8h}]
---
name: exclusions/launch
title: Product launch freeze
clusterSelector: env=prod
startTime: {{at 5 0}}
endTime: {{at 7 12}}
---
name: schedules/staging-reboots
cron: 0 5 * * MON,WED,FRI
startTime: {{at 2 0}}
duration: 3h
window: {title: Staging reboots, clusterSelector: env=staging, nodeSelector: pool=work, maxUnavailable: 2, action: reboot}
---
name: schedules/security-updates
rrule: FREQ=WEEKLY
startTime: {{at 3 1}}
duration: 5h
window: {title: Weekly security updates, clusterSelector: env=prod, nodeSelector: pool=work, action: patch}
---
name: windows/live-patch
title: Live kernel patch
ticket: CHG0029987
changeType: LIVE_CHANGE
clusters: [east]
nodeSelector: pool=work
maxUnavailable: 100%
endTime: {{in "1h"}}
action: live-patch
---
# The action only pretends, so this node never reports the kernel, and its verification fails.
name: windows/gpu-kernel
title: Kernel fix for GPU hangs
ticket: INC0010412
changeType: REPAIR
clusters: [east]
nodes: [gpu-02]
endTime: {{in "2h"}}
action: patch
verify: {kernelVersion: "6.18", timeout: 5s}
---
name: windows/replace-gpu
title: Replace a failed GPU
ticket: INC0010398
changeType: REPAIR
clusters: [east]
nodes: [gpu-01]
endTime: {{in "10h"}}
---
name: windows/containerd
title: Raise containerd's file limits
ticket: CHG0030009
changeType: CONFIG_CHANGE
clusters: [west]
nodeSelector: pool=work
startTime: {{at 1 12}}
endTime: {{at 1 20}}
action: patch
---
name: windows/gpu-driver
title: GPU driver update
ticket: CHG0030014
clusters: [west]
nodeSelector: pool=gpu
startTime: {{at 3 22}}
endTime: {{at 4 6}}
action: patch
steps: [{phase: AFTER_ACTION, action: reboot}]
verify: {bootIdChanged: true, allocatableRestored: true}
---
name: windows/control-plane-staging
title: Control plane patch
ticket: CHG0030020
changeType: CONTROL_PLANE_PATCH
clusters: [east]
startTime: {{at 2 10}}
endTime: {{at 2 18}}
action: upgrade
---
name: windows/node-image
title: New node image
ticket: CHG0030023
clusters: [east]
nodeSelector: pool=work
startTime: {{at 4 9}}
endTime: {{at 5 21}}
strategy: {surge: {provision: provision, retire: retire, maxSurge: 2}}
---
name: windows/rack-power
title: Power work in zone west-b
ticket: CHG0030031
clusters: [west]
nodes: [node-02, node-05]
together: true
startTime: {{at 8 7}}
endTime: {{at 8 15}}
---
name: windows/certificates
title: Rotate the cluster's certificates
ticket: CHG0030036
changeType: ROTATION
clusters: [east]
nodeSelector: pool=work
startTime: {{at 8 10}}
endTime: {{at 9 0}}
action: upgrade
---
name: windows/kubelet-upgrade
title: Kubelet upgrade, staging first
ticket: CHG0030042
changeType: PATCH_UPGRADE
clusters: [east, west]
nodeSelector: pool=work
startTime: {{at 11 8}}
endTime: {{at 13 20}}
action: patch
waves:
  - {clusterSelector: env=staging, canary: 1, canarySoak: 30m, soak: 24h}
  - {clusterSelector: env=prod, requireApproval: true}
---
# The window that the demo follows. It starts a little later, to be seen PLANNED first.
name: windows/kernel-612
title: Kernel 6.12
ticket: CHG0030001
clusters: [east, west]
nodeSelector: pool=work
startTime: {{in .Lead}}
endTime: {{in "4h"}}
maxUnavailable: 1
action: patch
verify: {minReady: "{{.MinReady}}"}
