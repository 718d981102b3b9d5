# Rules for production.
name: policies/nights
title: Nächte und Wochenenden
clusterSelector: env=prod
maxUnavailable: 2
hours:
  - cron: 0 22 * * MON-FRI
    timeZone: Europe/Berlin
    duration: 6h
gates: [quiet]
---
kind: Exclusion
name: year-end
clusterSelector: env=prod
startTime: 2037-12-20
endTime: 2038-01-02
timeZone: Europe/Berlin
---
name: gates/quiet
description: |
  Open while nothing pages.
  Asked before each node.
webhook:
  url: http://127.0.0.1:1/quiet
