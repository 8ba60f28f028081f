<!DOCTYPE qgis>
<qgis version="3.22.0" styleCategories="Symbology">
  <renderer-v2 type="{{ 'graduatedSymbol' if edges else 'categorizedSymbol' }}" attr="{{ field }}">
{% if edges %}
    <ranges>
{% for label in labels %}
      <range symbol="{{ loop.index0 }}" lower="{{ edges[loop.index0] }}" upper="{{ edges[loop.index] }}" label="{{ label }}" render="true"/>
{% endfor %}
    </ranges>
{% else %}
    <categories>
{% for label in labels %}
      <category symbol="{{ loop.index0 }}" value="{{ values[loop.index0] }}" label="{{ label }}" render="true"/>
{% endfor %}
    </categories>
{% endif %}
    <symbols>
{% for colour in colours %}
      <symbol name="{{ loop.index0 }}" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="{{ colour | join(',') }},255"/>
            <Option name="outline_color" type="QString" value="40,40,40,110"/>
            <Option name="outline_width" type="QString" value="0"/>
          </Option>
        </layer>
      </symbol>
{% endfor %}
    </symbols>
  </renderer-v2>
</qgis>
