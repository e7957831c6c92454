<?xml version="1.0" encoding="UTF-8"?>
<!-- The default pipeline, with mentions from a scispaCy model. -->
<job version="1">
  <stage name="sections"/>
  <stage name="sentences"/>
  <stage name="tokens"/>
  <stage name="pos"/>
  <stage name="lemmas"/>
  <stage name="norms"/>
  <stage name="chunks"/>
  <stage name="dependencies"/>
  <stage name="entities" engine="scispacy-model"/>
  <stage name="assertion"/>
  <stage name="attributes"/>
  <stage name="roles"/>
  <stage name="relations"/>
</job>
