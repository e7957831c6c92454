<?xml version="1.0" encoding="UTF-8"?>
<!-- Mentions, codes, status and attributes, the same as in the default pipeline, without its syntax, roles and relations. -->
<job version="1">
  <stage name="sections"/>
  <stage name="sentences"/>
  <stage name="tokens"/>
  <stage name="entities"/>
  <stage name="assertion"/>
  <stage name="attributes"/>
</job>
