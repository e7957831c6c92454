<?xml version="1.0" encoding="UTF-8"?>
<!-- The default pipeline, with scispaCy's linker for uncoded mentions. -->
<job version="1">
  <stage name="sections"/>
  <stage name="sentences"/>
  <stage name="tokens"/>
  <stage name="pos"/>
  <stage name="lemmas"/>
  <stage name="norms"/>
  <stage name="chunks"/>
  <stage name="dependencies"/>
  <stage name="entities" engine="scispacy-linker"/>
  <stage name="assertion"/>
  <stage name="attributes"/>
  <stage name="roles"/>
  <stage name="relations"/>
</job>
