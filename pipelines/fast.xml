<?xml version="1.0" encoding="UTF-8"?>
<!-- Dictionary mentions and their status, by rule alone. -->
<job version="1">
  <stage name="sections"/>
  <stage name="sentences"/>
  <stage name="tokens"/>
  <stage name="entities" engine="dictionary"/>
  <stage name="assertion" engine="rules"/>
</job>
