<?xml version="1.0" encoding="UTF-8"?>
<!-- Dictionary mentions, their status and their attributes, by rule alone. -->
<job version="1">
  <stage name="sections"/>
  <stage name="sentences"/>
  <stage name="tokens"/>
  <stage name="entities" engine="dictionary"/>
  <stage name="assertion" engine="rules"/>
  <stage name="attributes" engine="rules"/>
</job>
