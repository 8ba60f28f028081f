<!DOCTYPE qgis>
<qgis version="3.22.0" styleCategories="AllStyleCategories">
{% if periods %}
  <temporal enabled="1" mode="3" fetchMode="0">
    <ranges>
{% for begin, end in periods %}
      <range band="{{ loop.index }}" begin="{{ begin }}" end="{{ end }}" includeBeginning="1" includeEnd="0"/>
{% endfor %}
    </ranges>
  </temporal>
{% endif %}
  <pipe>
{% if classes %}
    <rasterrenderer type="paletted" band="{{ band }}" opacity="1" alphaBand="-1">
      <colorPalette>
{% for entry in classes %}
        <paletteEntry value="{{ entry.code }}" color="{{ entry.colour }}" alpha="255" label="{{ entry.name }}"/>
{% endfor %}
      </colorPalette>
    </rasterrenderer>
{% elif channels %}
    <rasterrenderer type="multibandcolor" redBand="{{ channels.red[0] }}" greenBand="{{ channels.green[0] }}" blueBand="{{ channels.blue[0] }}" opacity="1" alphaBand="-1">
{% for colour, (_, low, high) in channels.items() %}
      <{{ colour }}ContrastEnhancement>
        <minValue>{{ low }}</minValue>
        <maxValue>{{ high }}</maxValue>
        <algorithm>StretchToMinimumMaximum</algorithm>
      </{{ colour }}ContrastEnhancement>
{% endfor %}
    </rasterrenderer>
{% else %}
    <rasterrenderer type="singlebandpseudocolor" band="{{ band }}" opacity="1" alphaBand="-1" classificationMin="{{ stops[0].value }}" classificationMax="{{ stops[-1].value }}">
      <rastershader>
        <colorrampshader colorRampType="INTERPOLATED" classificationMode="1" clip="0" labelPrecision="2" minimumValue="{{ stops[0].value }}" maximumValue="{{ stops[-1].value }}">
{% for stop in stops %}
          <item value="{{ stop.value }}" color="{{ stop.colour }}" alpha="255" label="{{ stop.label }}"/>
{% endfor %}
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
{% endif %}
    <brightnesscontrast brightness="0" contrast="0" gamma="{{ 1.4 if channels else 1 }}"/>
    <huesaturation saturation="0" grayscaleMode="0" colorizeOn="0"/>
    <rasterresampler maxOversampling="2"/>
  </pipe>
</qgis>
