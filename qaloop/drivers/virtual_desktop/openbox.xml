<?xml version="1.0" encoding="UTF-8"?>
<!-- No frames, and every window in the corner: a window's own coordinates are then the screen's. -->
<openbox_config xmlns="http://openbox.org/3.4/rc">
  <desktops><number>1</number></desktops>
  <applications>
    <application class="*">
      <decor>no</decor>
      <focus>yes</focus>
      <maximized>no</maximized>
      <position force="yes"><x>0</x><y>0</y></position>
    </application>
  </applications>
</openbox_config>
